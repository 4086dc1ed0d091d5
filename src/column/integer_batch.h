/* column/integer_batch.h: 64-bit arithmetic over whole batches, for integers and unscaled decimals.
 *
 * These loops do not test each row. They note how large the operands were, and return false if a
 * result may have overflowed; the caller then redoes the batch exactly. Null rows count too. */
#pragma once
#include "base/simd.h"
#include "column/type.h"

/* in * factor + addend. `width` is that of `in`: WIDTH_32 or WIDTH_64. */
MUST_USE bool integers_scale(SimdLevel simd, Width width, const void *in, int64_t factor,
                             int64_t addend, size_t count, int64_t *out);
/* left * left_factor + right * right_factor. */
MUST_USE bool integers_combine(SimdLevel simd, const int64_t *left, int64_t left_factor,
                               const int64_t *right, int64_t right_factor, size_t count,
                               int64_t *out);
MUST_USE bool integers_multiply(SimdLevel simd, const int64_t *left, const int64_t *right,
                                size_t count, int64_t *out);
/* Whether every value is between -limit and limit, both included. */
bool integers_are_within(SimdLevel simd, const int64_t *values, size_t count, int64_t limit);
