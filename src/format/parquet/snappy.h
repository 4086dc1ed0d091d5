/* format/parquet/snappy.h: decompresses Snappy's raw format. */
#pragma once
#include "base/simd.h"

enum {
    SNAPPY_PADDING = 64, /* The input may be read, and the output written, this far past its end. */
    SNAPPY_MAX_RATIO = 22, /* At best, three bytes stand for 64. */
};

/* False unless the input is well-formed and holds exactly `out_size` bytes. */
MUST_USE bool snappy_decompress(SimdLevel simd, const uint8_t *in, size_t in_size, uint8_t *out,
                                size_t out_size);

/* The `out_size` bytes within the input, if it is one literal of that size. Otherwise NULL. */
const uint8_t *snappy_sole_literal(const uint8_t *in, size_t in_size, size_t out_size);
