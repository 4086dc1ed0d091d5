/* The free-format algorithm of Steele and White: generate digits exactly, and stop as soon as they
 * lie nearer to the value than to either of its neighbours. */
#include "column/shortest.h"

#include <float.h>
#include <math.h>

enum { MAX_LIMBS = 20 }; /* The greatest number is a little over 2^1080. */

typedef struct {
    uint64_t limbs[MAX_LIMBS]; /* The least significant first. The last in use is not zero. */
    int count;
} Big;

static void big_multiply(Big *big, uint64_t factor) {
    uint64_t carry = 0;
    for (int index = 0; index < big->count; index++) {
        UInt128 product = (UInt128)big->limbs[index] * factor + carry;
        big->limbs[index] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry != 0) big->limbs[big->count++] = carry;
}

/* value * 2^twos * 10^tens, where a negative exponent counts as zero. */
static Big big_of(uint64_t value, int twos, int tens) {
    Big big = {.limbs = {value}, .count = 1};
    for (; twos > 0; twos -= 63) big_multiply(&big, (uint64_t)1 << MIN(twos, 63));
    for (; tens > 0; tens -= 19) big_multiply(&big, (uint64_t)powers_of_ten[MIN(tens, 19)]);
    return big;
}

static int big_compare(const Big *left, const Big *right) {
    if (left->count != right->count) return left->count - right->count;
    for (int index = left->count; index-- > 0;) {
        uint64_t first = left->limbs[index], second = right->limbs[index];
        if (first != second) return first < second ? -1 : 1;
    }
    return 0;
}

/* `left` is not less than `right`. `out` may be `left`. */
static void big_subtract(const Big *left, const Big *right, Big *out) {
    uint64_t borrow = 0;
    for (int index = 0; index < left->count; index++) {
        uint64_t taken = index < right->count ? right->limbs[index] : 0;
        UInt128 difference = (UInt128)left->limbs[index] - taken - borrow;
        out->limbs[index] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 127);
    }
    out->count = left->count;
    while (out->count > 0 && out->limbs[out->count - 1] == 0) out->count--;
}

static Decimal shortest_of_positive(double value, int mantissa_bits, int least_exponent) {
    int twos = MAX(ilogb(value) + 1, least_exponent) - mantissa_bits;
    uint64_t mantissa = (uint64_t)ldexp(value, -twos);
    /* Below a power of two, the neighbour is half as far. */
    bool lopsided =
        mantissa == (uint64_t)1 << (mantissa_bits - 1) && twos > least_exponent - mantissa_bits;
    int inclusive = mantissa % 2 == 0; /* A tie is read as the even neighbour. */

    /* The value is rest / unit / 10^scale, and a margin is half the way to a neighbour. The first
     * digit or two may be zero. */
    int scale = -(int)floor(log10(value)) - 1;
    Big rest = big_of(4 * mantissa, twos, scale), unit = big_of(4, -twos, -scale);
    Big upper_margin = big_of(2, twos, scale), lower_margin = big_of(lopsided ? 1 : 2, twos, scale);
    for (int64_t digits = 0;; digits *= 10, scale++) {
        for (; big_compare(&rest, &unit) >= 0; digits++) big_subtract(&rest, &unit, &rest);
        Big to_next;
        big_subtract(&unit, &rest, &to_next);
        bool down = big_compare(&rest, &lower_margin) < inclusive;
        bool up = big_compare(&to_next, &upper_margin) < inclusive;
        if (digits >= 10 && (down || up)) {
            if (down && up) up = big_compare(&to_next, &rest) < digits % 2;
            for (digits += up; digits % 10 == 0; digits /= 10) scale--;
            return (Decimal){digits, scale};
        }
        big_multiply(&rest, 10);
        big_multiply(&upper_margin, 10);
        big_multiply(&lower_margin, 10);
    }
}

Decimal shortest_decimal(double value, bool is_float) {
    if (value == 0) return (Decimal){0, 0};
    Decimal result = is_float ? shortest_of_positive(fabs(value), FLT_MANT_DIG, FLT_MIN_EXP)
                              : shortest_of_positive(fabs(value), DBL_MANT_DIG, DBL_MIN_EXP);
    if (value < 0) result.unscaled = -result.unscaled;
    return result;
}
