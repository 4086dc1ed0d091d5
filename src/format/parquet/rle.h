/* format/parquet/rle.h: the hybrid of repeated and bit-packed runs, which holds dictionary codes,
 * definition levels and booleans. The input is followed by 64 readable bytes. Each function that
 * returns a bool returns false if the input is malformed or ends early. */
#pragma once
#include "base/simd.h"
#include "format/parquet/selection.h"

typedef struct { /* Starts with only the first three set. */
    const uint8_t *next, *end;
    unsigned width;        /* At most 32 bits. */
    size_t left;           /* Values that remain of the current run. */
    const uint8_t *packed; /* NULL in a run that repeats `value`. */
    size_t bit;
    uint32_t value;
} RleDecoder;

/* `out` has 64 spare bytes. Every number that it gets fits the width. */
MUST_USE bool rle_read(SimdLevel simd, RleDecoder *decoder, const Selection *selection,
                       uint32_t *out);

/* The rest are for a width of one bit. */
bool rle_starts_with_ones(RleDecoder decoder, size_t count);
/* Consumes at most BATCH_ROWS values into a bitmap, whose remaining bits are cleared. */
MUST_USE bool rle_read_bitmap(RleDecoder *decoder, size_t count, uint64_t out[VALIDITY_WORDS]);
