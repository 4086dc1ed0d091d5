/* Decimal arithmetic: the 256-bit paths by identities, and the 64-bit loops against 128 bits. */
#include "column/decimal.h"
#include "column/integer_batch.h"

#include <cmocka.h>

static Int128 random_digits(UInt128 *seed, int digits) {
    *seed = *seed * ((UInt128)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645) + 1;
    Int128 value = (Int128)(*seed >> 1) % (powers_of_ten[digits] - 1) + 1;
    return *seed >> 127 != 0 ? -value : value;
}

static void each_rounding_treats_ties_and_signs_its_own_way(void **state) {
    static const int inputs[] = {25, 35, -25, 21, -21, 20};
    static const int expected[][COUNT_OF(inputs)] = {
        [ROUND_HALF_UP] = {3, 4, -3, 2, -2, 2},
        [ROUND_HALF_EVEN] = {2, 4, -2, 2, -2, 2},
        [ROUND_FLOOR] = {2, 3, -3, 2, -3, 2},
        [ROUND_CEILING] = {3, 4, -2, 3, -2, 2},
    };
    for (Rounding rounding = 0; rounding < COUNT_OF(expected); rounding++) {
        for (size_t index = 0; index < COUNT_OF(inputs); index++) {
            assert_true(decimal_drop_digits(inputs[index], 1, rounding) ==
                        expected[rounding][index]);
        }
    }
    assert_true(decimal_drop_digits(powers_of_ten[38] - 1, 39, ROUND_HALF_UP) == 0);
    assert_true(decimal_drop_digits(1, 400, ROUND_CEILING) == 1);
}

static void a_result_fails_only_past_its_precision(void **state) {
    Decimal greatest = {powers_of_ten[38] - 1, 0};
    Type type = type_decimal(38, 0);
    Int128 out;
    assert_true(decimal_add(greatest, (Decimal){4, 1}, type, &out) && out == greatest.unscaled);
    assert_false(decimal_add(greatest, (Decimal){5, 1}, type, &out));
    assert_false(decimal_multiply(greatest, greatest, type, &out));
    assert_false(decimal_divide(greatest, (Decimal){1, 38}, type_decimal(38, 6), &out));
    assert_false(decimal_convert((Decimal){1, -300}, type, &out));
    assert_true(decimal_convert((Decimal){9, 300}, type, &out) && out == 0);
}

/* Dividing by a fraction leaves an error under half a unit, which multiplying by it only shrinks.
 */
static void multiplying_undoes_dividing(void **state) {
    UInt128 seed = 1;
    for (int round = 0; round < 50000; round++) {
        int digits = 1 + round % 38;
        Decimal divisor = {random_digits(&seed, digits), digits};
        int room = 37 - digits + decimal_digit_count(divisor.unscaled);
        Decimal value = {random_digits(&seed, MAX(room, 1)), 0};
        Int128 quotient, product;
        assert_true(decimal_divide(value, divisor, type_decimal(38, 0), &quotient));
        assert_true(
            decimal_multiply((Decimal){quotient, 0}, divisor, type_decimal(38, 0), &product));
        assert_true(product == value.unscaled);

        /* The low 128 bits of the aligned dividend must come back too. */
        Int128 remainder = decimal_remainder(value, divisor).unscaled;
        assert_true(decimal_divide_whole(value, divisor, &quotient));
        assert_true(magnitude_of(remainder) < magnitude_of(divisor.unscaled));
        assert_true((UInt128)quotient * (UInt128)divisor.unscaled + (UInt128)remainder ==
                    (UInt128)value.unscaled * (UInt128)powers_of_ten[digits]);
    }
}

static void check_pair(SimdLevel simd, int64_t left, int64_t right) {
    enum { COUNT = 19, AT = 5 };
    int64_t lefts[COUNT] = {[AT] = left}, rights[COUNT] = {[AT] = right}, out[COUNT];
    bool small = magnitude_of(left) <= 1 << 30 && magnitude_of(right) <= 1 << 30;
    bool vouched = integers_multiply(simd, lefts, rights, COUNT, out);
    assert_true(vouched ? out[AT] == (Int128)left * right : !small);
    vouched = integers_combine(simd, lefts, 1, rights, -1, COUNT, out);
    assert_true(vouched ? out[AT] == (Int128)left - right : !small);
    vouched = integers_combine(simd, lefts, 100, rights, 1, COUNT, out);
    assert_true(vouched ? out[AT] == (Int128)left * 100 + right : !small);
    vouched = integers_scale(simd, WIDTH_64, lefts, right, left, COUNT, out);
    assert_true(vouched ? out[AT] == (Int128)left * right + left : !small);
}

static void batch_loops_never_vouch_for_an_overflow(void **state) {
    int64_t edges[4 * 64];
    for (size_t bit = 0; bit < 64; bit++) {
        int64_t below = (int64_t)(((uint64_t)1 << bit) - 1);
        memcpy(&edges[4 * bit], (int64_t[]){below, -below, -below - 1, below / 2 + 1},
               4 * sizeof *edges);
    }
    for (SimdLevel simd = SIMD_PORTABLE; simd <= simd_level_of_machine(); simd++) {
        for (size_t left = 0; left < COUNT_OF(edges); left++) {
            for (size_t right = 0; right < COUNT_OF(edges); right++)
                check_pair(simd, edges[left], edges[right]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rounding_treats_ties_and_signs_its_own_way),
        cmocka_unit_test(a_result_fails_only_past_its_precision),
        cmocka_unit_test(multiplying_undoes_dividing),
        cmocka_unit_test(batch_loops_never_vouch_for_an_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
