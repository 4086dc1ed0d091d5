/* column/decimal.h: exact arithmetic on decimals of up to 38 digits.
 *
 * An operation computes its exact result in 256 bits and rounds it once, to the scale of `type`. It
 * returns false if that exceeds the type's precision. */
#pragma once
#include "column/type.h"

typedef struct { /* unscaled / 10^scale. */
    Int128 unscaled;
    int scale;
} Decimal;

typedef enum { ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING } Rounding;

extern const Int128 powers_of_ten[MAX_PRECISION + 1];

static inline bool decimal_fits(Int128 unscaled, int precision) {
    return unscaled < powers_of_ten[precision] && unscaled > -powers_of_ten[precision];
}

static inline UInt128 magnitude_of(Int128 value) {
    return value < 0 ? -(UInt128)value : (UInt128)value;
}

int decimal_digit_count(Int128 unscaled); /* 1 for zero. */

/* unscaled / 10^digits, for any `digits` that is not negative. */
Int128 decimal_drop_digits(Int128 unscaled, int digits, Rounding rounding);

/* These round half up. The scale of `value` may be negative, or far over 38. */
MUST_USE bool decimal_convert(Decimal value, Type type, Int128 *out);
MUST_USE bool decimal_add(Decimal left, Decimal right, Type type, Int128 *out);
MUST_USE bool decimal_multiply(Decimal left, Decimal right, Type type, Int128 *out);

/* For these, `right` is not zero. A quotient needs type.scale >= left.scale - right.scale. */
MUST_USE bool decimal_divide(Decimal left, Decimal right, Type type, Int128 *out);
MUST_USE bool decimal_divide_whole(Decimal left, Decimal right, Int128 *out); /* Toward zero. */
Decimal decimal_remainder(Decimal left, Decimal right); /* It has the sign of `left`. */
