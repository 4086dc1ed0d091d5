#include "column/compare.h"

#include "column/nested.h"

Cell cell_of_value(Width width, const Value *value) {
    Cell cell = {.integer128 = value->integer}; /* Narrower integers are its low bytes. */
    if (width == WIDTH_DOUBLE) cell.real = value->real;
    if (width == WIDTH_STRING) cell.string = string_view(value->bytes.data, value->bytes.size);
    return cell;
}

int values_compare(Type type, const Value *left, const Value *right) {
    if (type_is_nested(type)) return nested_compare(type, left->bytes, right->bytes);
    Width width = type_width(type);
    Cell a = cell_of_value(width, left), b = cell_of_value(width, right);
    return cells_compare(width, &a, &b);
}

/* Typed loads, which the compiler vectorizes where it would not a Cell. */
static ALWAYS_INLINE bool test(Width width, bool less, const void *left, const void *right,
                               size_t row) {
    if (width == WIDTH_32) {
        int32_t a = ((const int32_t *)left)[row], b = ((const int32_t *)right)[row];
        return less ? a < b : a == b;
    }
    if (width == WIDTH_64) {
        int64_t a = ((const int64_t *)left)[row], b = ((const int64_t *)right)[row];
        return less ? a < b : a == b;
    }
    if (width == WIDTH_DOUBLE) {
        double a = ((const double *)left)[row], b = ((const double *)right)[row];
        return less ? real_less(a, b) : real_equal(a, b);
    }
    const void *a = cell_at(width, left, row), *b = cell_at(width, right, row);
    return less ? cells_compare(width, a, b) < 0 : cells_equal(width, a, b);
}

static ALWAYS_INLINE void test_rows(Width width, bool less, const void *left, const void *right,
                                    size_t count, uint8_t negate, uint8_t *restrict out) {
    for (size_t row = 0; row < count; row++)
        out[row] = test(width, less, left, right, row) ^ negate;
}

static ALWAYS_INLINE void compare_body(bool less, const Vector *left, const Vector *right,
                                       size_t count, bool negate, uint8_t *out) {
    assert(left->width == right->width);
    if (less) {
        SPECIALIZE_WIDTH(left->width, , test_rows, true, left->values, right->values, count, negate,
                         out)
    } else {
        SPECIALIZE_WIDTH(left->width, , test_rows, false, left->values, right->values, count,
                         negate, out)
    }
}
SIMD_VOID_KERNEL(compare,
                 (bool less, const Vector *left, const Vector *right, size_t count, bool negate,
                  uint8_t *out),
                 (less, left, right, count, negate, out))

void vectors_equal(SimdLevel simd, const Vector *left, const Vector *right, size_t count,
                   bool negate, uint8_t *out) {
    compare(simd, false, left, right, count, negate, out);
}

void vectors_less(SimdLevel simd, const Vector *left, const Vector *right, size_t count,
                  bool negate, uint8_t *out) {
    compare(simd, true, left, right, count, negate, out);
}
