/* column/compare.h: Spark's order of values. -0.0 equals 0.0; NaN equals itself and is greatest. */
#pragma once
#include "column/vector.h"

/* One value of any width, loaded from an address that need not be aligned. */
typedef union {
    uint8_t byte;
    int32_t integer32;
    int64_t integer64;
    Int128 integer128;
    double real;
    StringView string;
} Cell;

static ALWAYS_INLINE Cell cell_load(Width width, const void *address) {
    Cell cell;
    memcpy(&cell, address, width_size(width));
    return cell;
}

static ALWAYS_INLINE bool real_less(double a, double b) { return !(a >= b) & (a == a); }
static ALWAYS_INLINE bool real_equal(double a, double b) {
    return (a == b) | ((a != a) & (b != b));
}

static ALWAYS_INLINE bool cells_equal(Width width, const void *left, const void *right) {
    Cell a = cell_load(width, left), b = cell_load(width, right);
    switch (width) {
    case WIDTH_8: return a.byte == b.byte;
    case WIDTH_32: return a.integer32 == b.integer32;
    case WIDTH_64: return a.integer64 == b.integer64;
    case WIDTH_128: return a.integer128 == b.integer128;
    case WIDTH_DOUBLE: return real_equal(a.real, b.real);
    case WIDTH_STRING: return string_equal(&a.string, &b.string);
    }
    UNREACHABLE();
}

static ALWAYS_INLINE int cells_compare(Width width, const void *left, const void *right) {
    Cell a = cell_load(width, left), b = cell_load(width, right);
    switch (width) {
    case WIDTH_8: return a.byte - b.byte;
    case WIDTH_32: return (a.integer32 > b.integer32) - (a.integer32 < b.integer32);
    case WIDTH_64: return (a.integer64 > b.integer64) - (a.integer64 < b.integer64);
    case WIDTH_128: return (a.integer128 > b.integer128) - (a.integer128 < b.integer128);
    case WIDTH_DOUBLE: return real_less(b.real, a.real) - real_less(a.real, b.real);
    case WIDTH_STRING: return string_compare(&a.string, &b.string);
    }
    UNREACHABLE();
}

static ALWAYS_INLINE const void *cell_at(Width width, const void *values, size_t row) {
    return (const char *)values + row * width_size(width);
}

Cell cell_of_value(Width width, const Value *value);
int values_compare(Type type, const Value *left, const Value *right); /* Neither is null. */

/* Sets out[row] to whether left is equal to, or less than, right; the opposite if `negate`. Both
 * are flattened and of one width. Validity is ignored. */
void vectors_equal(SimdLevel simd, const Vector *left, const Vector *right, size_t count,
                   bool negate, uint8_t *out);
void vectors_less(SimdLevel simd, const Vector *left, const Vector *right, size_t count,
                  bool negate, uint8_t *out);
