#include "operator/key_rows.h"

KeyRows *key_rows_create(Worker *worker, ExprList keys, ExprList input) {
    Compiler *compiler = &worker->compiler;
    KeyRows *self = CLONE(compiler, KeyRows, row_layout_create(compiler, 0, keys, 0),
                          projection_compile(&worker->evaluator, keys, input),
                          row_pointers_create(compiler), {.pool = compiler->arena->pool});
    LIST_PUSH(compiler, &worker->evaluator.string_arenas, &self->strings);
    uint8_t *room = compiler_scratch(compiler, BATCH_ROWS * self->layout->size);
    for (size_t row = 0; row < BATCH_ROWS; row++) self->rows[row] = room + row * self->layout->size;
    return self;
}

Status key_rows_write(KeyRows *self, const Batch *in, Error *error) {
    TRY(projection_run_wide(&self->keys, in, error));
    arena_reset(&self->strings);
    return rows_write(self->layout, self->keys.results, NULL, in->count, self->rows, &self->strings,
                      error);
}

Status kept_row_set(KeptRow *kept, const RowLayout *layout, const uint8_t *row, Arena *arena,
                    Error *error) {
    size_t size = layout->size + 1; /* An arena never gives out its last byte. */
    for (const RowColumn *column = layout->columns; column < layout->columns + layout->count;
         column++) {
        if (column->width == WIDTH_STRING)
            size += cell_load(WIDTH_STRING, row + column->offset).string.size;
    }
    if (size > kept->capacity) {
        RowPointer room = arena_allocate(arena, 2 * size, 8, error);
        if (room == NULL) return STATUS_ERROR;
        *kept = (KeptRow){room, 2 * size};
    }
    Arena rest = {.next = kept->row + layout->size, .remaining = kept->capacity - layout->size};
    return row_copy(layout, row, kept->row, &rest, error);
}
