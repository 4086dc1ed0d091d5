/* operator/group_limit.c: ranks rows within their morsel, which never exceeds their true rank. */
#include "column/selection.h"
#include "function/window.h"
#include "operator/key_rows.h"
#include "operator/streaming.h"
#include "operator/window.h"
#include "operator/window_frames.h"

typedef struct {
    Operator base;
    const Window *window;
    ExprList input;
} GroupLimit;

typedef struct {
    const GroupLimit *limit;
    Arena *arena;
    KeyRows *keys;
    KeptRow last;
    uint64_t morsel;
    int64_t rows, rank; /* In the group so far. */
    Row *kept;
    Vector **columns;
} GroupLimitState;

static void *group_limit_open(const Operator *base, Worker *worker) {
    const GroupLimit *self = (const GroupLimit *)base;
    Compiler *compiler = &worker->compiler;
    return CLONE(compiler, GroupLimitState, .limit = self, .arena = compiler->arena,
                 .keys = key_rows_create(worker, window_keys(compiler, self->window), self->input),
                 .kept = selection_create(compiler),
                 .columns = vectors_create(compiler, self->input));
}

static Status group_limit_step(void *opaque, const Batch *in, Batch *out, Step *next,
                               Error *error) {
    (void)next;
    GroupLimitState *state = opaque;
    const Window *window = state->limit->window;
    const WindowKind kind = window_function_of(window->limited_by)->kind;
    const RowLayout *layout = state->keys->layout;
    TRY(key_rows_write(state->keys, in, error));
    const uint8_t *previous = in->morsel == state->morsel ? state->last.row : NULL;
    state->morsel = in->morsel;
    out->count = 0;
    for (size_t row = 0; row < in->count; row++) {
        const Boundary boundary =
            boundary_between(layout, window, previous, state->keys->rows[row]);
        previous = state->keys->rows[row];
        if (boundary == STARTS_GROUP) state->rows = state->rank = 0;
        state->rows++;
        if (boundary != STARTS_NOTHING || kind == WINDOW_ROW_NUMBER)
            state->rank = kind == WINDOW_DENSE_RANK ? state->rank + 1 : state->rows;
        if (state->rank <= window->group_limit) state->kept[out->count++] = (Row)row;
    }
    for (size_t index = 0; index < state->limit->input.count; index++)
        vector_gather_lazily(in->columns[index], state->kept, state->columns[index]);
    out->columns = state->columns;
    return kept_row_set(&state->last, layout, state->keys->rows[in->count - 1], state->arena,
                        error);
}

Operator *group_limit_operator(Compiler *compiler, const Window *window, ExprList input) {
    return &CLONE(compiler, GroupLimit, {.open = group_limit_open, .step = group_limit_step},
                  window, input)
                ->base;
}
