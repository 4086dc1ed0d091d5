/* format/parquet/selection.h: which of a page's next values are wanted. */
#pragma once
#include "column/vector.h"

typedef struct {
    size_t skipped;  /* Values to pass over first. */
    size_t span;     /* Values to consume after those: at most BATCH_ROWS. */
    const Row *rows; /* Ascending positions within the span, or NULL for all of it. */
    size_t count;
} Selection;
