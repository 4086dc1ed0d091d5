#include "column/decimal.h"

#define THIRTEEN_POWERS(first)                                                                     \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000,                 \
        (first)*1000000, (first)*10000000, (first)*100000000, (first)*1000000000,                  \
        (first)*10000000000, (first)*100000000000, (first)*1000000000000
#define TEN_TO_THE_13 ((Int128)10000000000000)

const Int128 powers_of_ten[MAX_PRECISION + 1] = {
    THIRTEEN_POWERS((Int128)1),
    THIRTEEN_POWERS(TEN_TO_THE_13),
    THIRTEEN_POWERS((TEN_TO_THE_13) * (TEN_TO_THE_13)),
};

typedef struct { /* A magnitude of 256 bits. */
    UInt128 low, high;
} Wide;

static Wide wide_product(UInt128 left, UInt128 right) {
    UInt128 left_low = (uint64_t)left, left_high = left >> 64;
    UInt128 right_low = (uint64_t)right, right_high = right >> 64;
    UInt128 low = left_low * right_low;
    UInt128 first_cross = left_high * right_low + (low >> 64);
    UInt128 second_cross = left_low * right_high + (uint64_t)first_cross;
    return (Wide){.low = second_cross << 64 | (uint64_t)low,
                  .high = left_high * right_high + (first_cross >> 64) + (second_cross >> 64)};
}

static Wide wide_add(Wide left, Wide right) {
    UInt128 low = left.low + right.low;
    return (Wide){low, left.high + right.high + (low < left.low)};
}

static Wide wide_subtract(Wide left, Wide right) {
    return (Wide){left.low - right.low, left.high - right.high - (left.low < right.low)};
}

static bool wide_is_less(Wide left, Wide right) {
    return left.high != right.high ? left.high < right.high : left.low < right.low;
}

/* Leaves the quotient in *value, and returns the remainder. `divisor` is at most 2^127. */
static UInt128 wide_divide(Wide *value, UInt128 divisor) {
    UInt128 remainder = 0, low = value->low;
    if (value->high != 0) {
        remainder = value->high % divisor;
        value->high /= divisor;
    }
    if (remainder == 0) {
        value->low = low / divisor;
        return low - value->low * divisor;
    }
    /* Long division, by as many bits at a time as there is room for above the divisor. */
    int room = divisor >> 64 == 0 ? 64 : MAX(__builtin_clzll((uint64_t)(divisor >> 64)), 1);
    for (int bits_left = 128; bits_left > 0; bits_left -= room) {
        int step = MIN(room, bits_left);
        remainder = remainder << step | low >> (128 - step);
        UInt128 digit = remainder / divisor;
        remainder -= digit * divisor;
        low = low << step | digit;
    }
    value->low = low;
    return remainder;
}

/* Multiplies by 10^digits. False if that needs over 256 bits. */
static bool wide_append_zeros(Wide *value, int digits) {
    for (; digits > 0 && (value->low | value->high) != 0; digits -= MAX_PRECISION) {
        UInt128 factor = (UInt128)powers_of_ten[MIN(digits, MAX_PRECISION)], carried;
        if (__builtin_mul_overflow(value->high, factor, &carried)) return false;
        *value = wide_product(value->low, factor);
        if (__builtin_add_overflow(value->high, carried, &value->high)) return false;
    }
    return true;
}

static Wide wide_at_scale(Decimal value, int scale) {
    return wide_product(magnitude_of(value.unscaled), (UInt128)powers_of_ten[scale - value.scale]);
}

static void wide_divide_half_up(Wide *value, UInt128 divisor) {
    UInt128 remainder = wide_divide(value, divisor);
    *value = wide_add(*value, (Wide){.low = remainder >= divisor - remainder});
}

static bool wide_narrow(Wide value, bool negative, int precision, Int128 *out) {
    if (value.high != 0 || value.low >= (UInt128)powers_of_ten[precision]) return false;
    *out = negative ? -(Int128)value.low : (Int128)value.low;
    return true;
}

static bool wide_convert(Wide value, bool negative, int scale, Type type, Int128 *out) {
    if (!wide_append_zeros(&value, type.scale - scale)) return false;
    int excess = MIN(scale - type.scale, 3 * MAX_PRECISION); /* More would leave zero too. */
    for (; excess > MAX_PRECISION; excess -= MAX_PRECISION) {
        wide_divide(&value, (UInt128)powers_of_ten[MAX_PRECISION]);
    }
    if (excess > 0) wide_divide_half_up(&value, (UInt128)powers_of_ten[excess]);
    return wide_narrow(value, negative, type.precision, out);
}

int decimal_digit_count(Int128 unscaled) {
    int count = 1;
    while (count <= MAX_PRECISION && !decimal_fits(unscaled, count)) count++;
    return count;
}

Int128 decimal_drop_digits(Int128 unscaled, int digits, Rounding rounding) {
    /* Beyond 38 digits, any divisor that is over twice every decimal gives the same result. */
    UInt128 divisor = digits > MAX_PRECISION ? ~(UInt128)0 : (UInt128)powers_of_ten[digits];
    UInt128 kept = magnitude_of(unscaled) / divisor;
    UInt128 below = magnitude_of(unscaled) - kept * divisor, above = divisor - below;
    switch (rounding) {
    case ROUND_HALF_UP: kept += below >= above; break;
    case ROUND_HALF_EVEN: kept += below > above || (below == above && kept % 2 == 1); break;
    case ROUND_FLOOR: kept += below != 0 && unscaled < 0; break;
    case ROUND_CEILING: kept += below != 0 && unscaled > 0; break;
    }
    return unscaled < 0 ? -(Int128)kept : (Int128)kept;
}

bool decimal_convert(Decimal value, Type type, Int128 *out) {
    Wide wide = {.low = magnitude_of(value.unscaled)};
    return wide_convert(wide, value.unscaled < 0, value.scale, type, out);
}

bool decimal_add(Decimal left, Decimal right, Type type, Int128 *out) {
    int scale = MAX(left.scale, right.scale);
    Wide first = wide_at_scale(left, scale), second = wide_at_scale(right, scale);
    bool negative = left.unscaled < 0;
    if (negative == (right.unscaled < 0)) {
        return wide_convert(wide_add(first, second), negative, scale, type, out);
    }
    if (wide_is_less(first, second)) {
        return wide_convert(wide_subtract(second, first), !negative, scale, type, out);
    }
    return wide_convert(wide_subtract(first, second), negative, scale, type, out);
}

static bool signs_differ(Decimal left, Decimal right) {
    return (left.unscaled < 0) != (right.unscaled < 0);
}

bool decimal_multiply(Decimal left, Decimal right, Type type, Int128 *out) {
    Wide product = wide_product(magnitude_of(left.unscaled), magnitude_of(right.unscaled));
    return wide_convert(product, signs_differ(left, right), left.scale + right.scale, type, out);
}

bool decimal_divide(Decimal left, Decimal right, Type type, Int128 *out) {
    assert(type.scale >= left.scale - right.scale);
    Wide value = {.low = magnitude_of(left.unscaled)};
    /* A dividend of over 256 bits would leave a quotient of over 38 digits. */
    if (!wide_append_zeros(&value, type.scale - left.scale + right.scale)) return false;
    wide_divide_half_up(&value, magnitude_of(right.unscaled));
    return wide_narrow(value, signs_differ(left, right), type.precision, out);
}

/* Divides the magnitudes at the greater of the two scales, and returns the remainder. */
static UInt128 divide_aligned(Decimal left, Decimal right, Wide *quotient) {
    int scale = MAX(left.scale, right.scale);
    Wide dividend = wide_at_scale(left, scale), divisor = wide_at_scale(right, scale);
    /* Only one side has grown, so the lesser fits 128 bits. */
    if (wide_is_less(dividend, divisor)) {
        *quotient = (Wide){0, 0};
        return dividend.low;
    }
    *quotient = dividend;
    return wide_divide(quotient, divisor.low);
}

bool decimal_divide_whole(Decimal left, Decimal right, Int128 *out) {
    Wide quotient;
    divide_aligned(left, right, &quotient);
    return wide_narrow(quotient, signs_differ(left, right), MAX_PRECISION, out);
}

Decimal decimal_remainder(Decimal left, Decimal right) {
    Wide quotient;
    Int128 remainder = (Int128)divide_aligned(left, right, &quotient);
    return (Decimal){left.unscaled < 0 ? -remainder : remainder, MAX(left.scale, right.scale)};
}
