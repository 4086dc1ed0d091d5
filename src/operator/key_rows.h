/* operator/key_rows.h: the keys of a passing batch as rows, for operators that compare each row
 * with earlier ones. */
#pragma once
#include "operator/operator.h"
#include "operator/rows.h"

typedef struct {
    RowLayout *layout;
    Projection keys;
    RowPointer *rows; /* Of the last batch. */
    Arena strings;
} KeyRows;

KeyRows *key_rows_create(Worker *worker, ExprList keys, ExprList input);
MUST_USE Status key_rows_write(KeyRows *self, const Batch *in, Error *error);

typedef struct { /* A copy of a row that outlasts its batch. Starts as `{0}`. */
    RowPointer row;
    size_t capacity;
} KeptRow;

/* Reuses the room of the row that was kept before, and takes more from `arena` if it must. */
MUST_USE Status kept_row_set(KeptRow *kept, const RowLayout *layout, const uint8_t *row,
                             Arena *arena, Error *error);
