#include "column/integer_batch.h"

#include "column/decimal.h"
#include "column/vector.h"

/* The highest set bit of the result is a power of two that the value's magnitude cannot exceed. */
static ALWAYS_INLINE uint64_t size_bits(uint64_t value) { return value ^ (value << 1); }

static UInt128 bound_of(uint64_t bits) {
    return bits == 0 ? 0 : (UInt128)1 << (63 - __builtin_clzll(bits));
}

static ALWAYS_INLINE uint64_t scale_rows(Width width, const void *restrict in, uint64_t factor,
                                         uint64_t addend, size_t count, int64_t *restrict out) {
    uint64_t bits = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t value = (uint64_t)load_integer(width, in, row);
        bits |= size_bits(value);
        out[row] = (int64_t)(value * factor + addend);
    }
    return bits;
}

static ALWAYS_INLINE uint64_t scale_body(Width width, const void *in, uint64_t factor,
                                         uint64_t addend, size_t count, int64_t *out) {
    if (width == WIDTH_32) return scale_rows(WIDTH_32, in, factor, addend, count, out);
    /* AVX2 has no 64-bit multiplication, so it pays to leave one out. */
    if (factor == 1) return scale_rows(WIDTH_64, in, 1, addend, count, out);
    if (factor == UINT64_MAX) return scale_rows(WIDTH_64, in, UINT64_MAX, addend, count, out);
    return scale_rows(WIDTH_64, in, factor, addend, count, out);
}
SIMD_KERNEL(uint64_t, scale,
            (Width width, const void *in, uint64_t factor, uint64_t addend, size_t count,
             int64_t *out),
            (width, in, factor, addend, count, out))

bool integers_scale(SimdLevel simd, Width width, const void *in, int64_t factor, int64_t addend,
                    size_t count, int64_t *out) {
    uint64_t bits = scale(simd, width, in, (uint64_t)factor, (uint64_t)addend, count, out);
    return bound_of(bits) * magnitude_of(factor) + magnitude_of(addend) <= INT64_MAX;
}

typedef struct {
    const int64_t *values;
    int64_t factor;
} Term;

static ALWAYS_INLINE bool combine_rows(Term left, Term right, size_t count, int64_t *restrict out) {
    uint64_t left_bits = 0, right_bits = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t first = (uint64_t)left.values[row], second = (uint64_t)right.values[row];
        left_bits |= size_bits(first);
        right_bits |= size_bits(second);
        out[row] = (int64_t)(first * (uint64_t)left.factor + second * (uint64_t)right.factor);
    }
    return bound_of(left_bits) * magnitude_of(left.factor) +
               bound_of(right_bits) * magnitude_of(right.factor) <=
           INT64_MAX;
}

static ALWAYS_INLINE bool combine_body(Term left, Term right, size_t count, int64_t *out) {
    if (left.factor == 1 && right.factor == 1) {
        return combine_rows((Term){left.values, 1}, (Term){right.values, 1}, count, out);
    }
    if (left.factor == 1 && right.factor == -1) {
        return combine_rows((Term){left.values, 1}, (Term){right.values, -1}, count, out);
    }
    return combine_rows(left, right, count, out);
}
SIMD_KERNEL(bool, combine, (Term left, Term right, size_t count, int64_t *out),
            (left, right, count, out))

bool integers_combine(SimdLevel simd, const int64_t *left, int64_t left_factor,
                      const int64_t *right, int64_t right_factor, size_t count, int64_t *out) {
    return combine(simd, (Term){left, left_factor}, (Term){right, right_factor}, count, out);
}

static ALWAYS_INLINE bool multiply_body(const int64_t *left, const int64_t *right, size_t count,
                                        int64_t *restrict out) {
    uint64_t left_bits = 0, right_bits = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t first = (uint64_t)left[row], second = (uint64_t)right[row];
        left_bits |= size_bits(first);
        right_bits |= size_bits(second);
        out[row] = (int64_t)(first * second);
    }
    return bound_of(left_bits) * bound_of(right_bits) <= INT64_MAX;
}
SIMD_KERNEL(bool, multiply, (const int64_t *left, const int64_t *right, size_t count, int64_t *out),
            (left, right, count, out))

bool integers_multiply(SimdLevel simd, const int64_t *left, const int64_t *right, size_t count,
                       int64_t *out) {
    return multiply(simd, left, right, count, out);
}

static ALWAYS_INLINE bool are_within_body(const int64_t *values, size_t count, int64_t limit) {
    int64_t outside = 0;
    for (size_t row = 0; row < count; row++)
        outside |= (values[row] > limit) | (values[row] < -limit);
    return outside == 0;
}
SIMD_KERNEL(bool, are_within, (const int64_t *values, size_t count, int64_t limit),
            (values, count, limit))

bool integers_are_within(SimdLevel simd, const int64_t *values, size_t count, int64_t limit) {
    return are_within(simd, values, count, limit);
}
