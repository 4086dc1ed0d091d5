#include "operator/expand.h"

typedef struct {
    Operator base;
    Expand expand;
    ExprList input;
} ExpandOperator;

typedef struct {
    Projection *rows;
    size_t count, next;
} ExpandState;

static void *expand_open(const Operator *base, Worker *worker) {
    const ExpandOperator *self = (const ExpandOperator *)base;
    const size_t rows = self->expand.rows, width = self->expand.cells.count / rows;
    ExpandState *state =
        CLONE(&worker->compiler, ExpandState,
              .rows = NEW_ARRAY(&worker->compiler, Projection, rows), .count = rows);
    for (size_t row = 0; row < rows && width > 0; row++) {
        state->rows[row] = projection_compile(
            &worker->evaluator, expr_list_slice(self->expand.cells, row * width, width),
            self->input);
    }
    return state;
}

static Status expand_step(void *opaque, const Batch *in, Batch *out, Step *next, Error *error) {
    ExpandState *state = opaque;
    const Projection *row = &state->rows[state->next];
    state->next = (state->next + 1) % state->count;
    if (state->next != 0) *next = STEP_HAS_MORE;
    out->columns = row->results;
    return projection_run(row, in, error);
}

Operator *expand_operator(Compiler *compiler, const Expand *expand, ExprList input) {
    return &CLONE(compiler, ExpandOperator, {.open = expand_open, .step = expand_step}, *expand,
                  input)
                ->base;
}
