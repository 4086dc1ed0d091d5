/* Runs are built bit by bit from the format's description, beside the values that they hold. */
#include "format/parquet/rle.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { VALUES = 20000, LONGEST_RUN = 1024, PADDING = 64 };

typedef struct {
    uint8_t bytes[6 * VALUES];
    uint32_t values[VALUES + LONGEST_RUN];
    size_t bits, count;
    unsigned seed;
} Sample;

static size_t below(Sample *sample, size_t limit) { return (size_t)rand_r(&sample->seed) % limit; }

static void put_bits(Sample *sample, uint64_t value, size_t width) {
    for (; width > 0; width--, value >>= 1, sample->bits++) {
        sample->bytes[sample->bits / 8] |= (uint8_t)((value & 1) << (sample->bits % 8));
    }
}

static void put_header(Sample *sample, size_t header) {
    for (; header >= 0x80; header >>= 7) put_bits(sample, header | 0x80, 8);
    put_bits(sample, header, 8);
}

static uint32_t random_value(Sample *sample, unsigned width) {
    uint64_t bits = below(sample, 1 << 16) << 16 | below(sample, 1 << 16);
    return (uint32_t)(bits >> (32 - width));
}

static RleDecoder make_sample(Sample *sample, unsigned width) {
    memset(sample, 0, sizeof *sample);
    sample->seed = width;
    while (sample->count < VALUES) {
        size_t length = 1 + below(sample, below(sample, 4) == 0 ? LONGEST_RUN : 30);
        bool is_packed = below(sample, 2) == 0;
        uint32_t value = random_value(sample, width);
        put_header(sample, is_packed ? divide_up(length, 8) << 1 | 1 : length << 1);
        if (!is_packed) put_bits(sample, value, round_up(width, 8));
        for (length = is_packed ? round_up(length, 8) : length; length > 0; length--) {
            if (is_packed) put_bits(sample, value = random_value(sample, width), width);
            sample->values[sample->count++] = value;
        }
    }
    return (RleDecoder){sample->bytes, sample->bytes + sample->bits / 8, .width = width};
}

static void check_selections(SimdLevel simd, unsigned width) {
    static Sample sample;
    static const size_t percentages[] = {1, 8, 40, 70, 98, 100};
    RleDecoder decoder = make_sample(&sample, width);
    for (size_t first = 0; first + BATCH_ROWS + 100 < VALUES;) {
        Row rows[BATCH_ROWS];
        uint32_t out[BATCH_ROWS + PADDING / sizeof(uint32_t)];
        Selection selection = {below(&sample, 2) * below(&sample, 100),
                               1 + below(&sample, BATCH_ROWS), rows, 0};
        size_t percentage = percentages[below(&sample, COUNT_OF(percentages))];
        for (size_t row = 0; row < selection.span; row++) {
            if (below(&sample, 100) < percentage) rows[selection.count++] = (Row)row;
        }
        if (percentage == 100) selection.rows = NULL;
        assert_true(rle_read(simd, &decoder, &selection, out));
        first += selection.skipped;
        for (size_t index = 0; index < selection.count; index++) {
            assert_int_equal(out[index], sample.values[first + rows[index]]);
        }
        first += selection.span;
    }
}

static void reads_any_selection_at_any_width(void **state) {
    for (SimdLevel simd = SIMD_PORTABLE; simd <= simd_level_of_machine(); simd++) {
        for (unsigned width = 0; width <= 32; width++) check_selections(simd, width);
    }
}

static void reads_levels_as_a_bitmap(void **state) {
    static Sample sample;
    RleDecoder decoder = make_sample(&sample, 1);
    for (size_t first = 0, count; first + BATCH_ROWS < VALUES; first += count) {
        uint64_t bits[VALIDITY_WORDS];
        count = 1 + below(&sample, BATCH_ROWS);
        assert_true(rle_read_bitmap(&decoder, count, bits));
        for (size_t row = 0; row < (size_t)VALIDITY_WORDS * 64; row++) {
            assert_int_equal(bit_is_set(bits, row), row < count && sample.values[first + row]);
        }
    }
}

static void reads_the_example_of_the_specification(void **state) {
    const uint8_t bytes[4 + PADDING] = {0x03, 0x88, 0xc6, 0xfa}; /* 0 to 7, in three bits each. */
    RleDecoder decoder = {bytes, bytes + 4, .width = 3};
    uint32_t out[1 + PADDING];
    for (uint32_t value = 0; value < 8; value++) {
        assert_true(rle_read(SIMD_PORTABLE, &decoder, &(Selection){.span = 1, .count = 1}, out));
        assert_int_equal(out[0], value);
    }
    assert_false(rle_read(SIMD_PORTABLE, &decoder, &(Selection){.span = 1, .count = 1}, out));
}

static void knows_a_page_without_nulls_by_its_first_run(void **state) {
    const uint8_t bytes[4 + PADDING] = {10 << 1, 1, 10 << 1, 0};
    assert_true(rle_starts_with_ones((RleDecoder){bytes, bytes + 4, .width = 1}, 10));
    assert_false(rle_starts_with_ones((RleDecoder){bytes, bytes + 4, .width = 1}, 11));
    assert_false(rle_starts_with_ones((RleDecoder){bytes + 2, bytes + 4, .width = 1}, 10));
}

static void rejects_a_value_that_exceeds_the_width(void **state) {
    const uint8_t bytes[2 + PADDING] = {1 << 1, 4};
    RleDecoder decoder = {bytes, bytes + 2, .width = 2};
    uint32_t out[1 + PADDING];
    assert_false(rle_read(SIMD_PORTABLE, &decoder, &(Selection){.span = 1, .count = 1}, out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_any_selection_at_any_width),
        cmocka_unit_test(reads_levels_as_a_bitmap),
        cmocka_unit_test(reads_the_example_of_the_specification),
        cmocka_unit_test(knows_a_page_without_nulls_by_its_first_run),
        cmocka_unit_test(rejects_a_value_that_exceeds_the_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
