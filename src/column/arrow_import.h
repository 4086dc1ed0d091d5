/* column/arrow_import.h: reads the flat columns of an Arrow batch into vectors. The interface gives
 * no sizes for buffers, so their contents are trusted. */
#pragma once
#include "column/vector.h"
#include "hibana/arrow.h"

typedef struct ArrowColumn ArrowColumn; /* Borrows the batch. */

/* Fails unless the batch is a struct with exactly one such column, of a type that Spark has. */
ArrowColumn *arrow_import_column(Compiler *compiler, const struct ArrowSchema *schema,
                                 const struct ArrowArray *batch, const char *name);
/* Up to BATCH_ROWS rows, flat and at full width. They last until the column's next call. Long
 * strings are copied to `strings`. */
const Vector *arrow_import_rows(Compiler *compiler, ArrowColumn *column, size_t first, size_t count,
                                Arena *strings);
