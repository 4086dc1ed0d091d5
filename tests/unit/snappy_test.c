/* Streams are built from the format's description, element by element, beside what they mean. */
#include "format/parquet/snappy.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { MOST_BYTES = 1 << 17, LENGTH_ROOM = 3 };

typedef struct {
    uint8_t stream[4 * MOST_BYTES], text[2 * MOST_BYTES];
    size_t stream_size, text_size;
    unsigned seed;
} Sample;

static size_t below(Sample *sample, size_t limit) { return (size_t)rand_r(&sample->seed) % limit; }

static void put(Sample *sample, size_t value, size_t bytes) {
    for (; bytes > 0; bytes--, value >>= 8) sample->stream[sample->stream_size++] = (uint8_t)value;
}

static void add_literal(Sample *sample, size_t length) {
    size_t length_bytes = length > 60 ? 2 + below(sample, 3) : below(sample, 50) == 0;
    put(sample, (length_bytes > 0 ? 59 + length_bytes : length - 1) << 2, 1);
    put(sample, length - 1, length_bytes);
    for (; length > 0; length--) {
        sample->text[sample->text_size] = (uint8_t)below(sample, 256);
        put(sample, sample->text[sample->text_size++], 1);
    }
}

static void add_copy(Sample *sample, size_t length, size_t offset) {
    offset = MIN(offset, sample->text_size);
    if (offset > 0xffff || below(sample, 100) == 0) {
        put(sample, offset << 8 | (length - 1) << 2 | 3, 5);
    } else if (length >= 4 && length <= 11 && offset < 2048 && below(sample, 10) > 0) {
        put(sample, (offset & 0xff) << 8 | offset >> 8 << 5 | (length - 4) << 2 | 1, 2);
    } else {
        put(sample, offset << 8 | (length - 1) << 2 | 2, 3);
    }
    for (; length > 0; length--, sample->text_size++) {
        sample->text[sample->text_size] = sample->text[sample->text_size - offset];
    }
}

/* Imitates, by turns, random numbers, sorted numbers, text, anything at all, and runs of a byte. */
static void add_elements(Sample *sample, unsigned kind) {
    size_t literal = 1 + below(sample, 3), offset = 1 + below(sample, 9000);
    if (kind == 0) {
        add_literal(sample, literal);
        add_copy(sample, 8 - literal, round_up(offset, 8));
    } else if (kind == 1) {
        add_literal(sample, literal);
        add_copy(sample, 8 * (1 + below(sample, 8)) - literal,
                 offset % 4 > 0 ? 8 : 1 + offset % 64);
    } else if (kind == 2) {
        add_copy(sample, 4 + below(sample, 14), offset);
    } else if (kind == 4) {
        if (below(sample, 3) > 0) add_literal(sample, 1 + below(sample, 8));
        add_copy(sample, 4 + below(sample, 32), offset % 2 == 0 ? 1 : offset);
    } else if (below(sample, 2) == 0) {
        add_literal(sample, 1 + below(sample, below(sample, 200) > 0 ? 18 : 5000));
    } else {
        add_copy(sample, 1 + below(sample, 64), 1 + below(sample, (size_t)1 << below(sample, 18)));
    }
}

static void make_sample(Sample *sample, unsigned seed) {
    sample->seed = seed;
    sample->stream_size = LENGTH_ROOM;
    sample->text_size = 0;
    add_literal(sample, 1 + below(sample, 20));
    size_t wanted = below(sample, (size_t)MOST_BYTES >> below(sample, 10));
    while (sample->text_size < wanted) {
        add_elements(sample, below(sample, 30) == 0 ? 3 : (seed + sample->text_size / 20000) % 5);
    }
    for (size_t at = 0; at < LENGTH_ROOM; at++) {
        size_t continues = at + 1 < LENGTH_ROOM ? 0x80 : 0;
        sample->stream[at] = (uint8_t)(((sample->text_size >> 7 * at) & 0x7f) | continues);
    }
}

/* Uses buffers with no more padding than is promised, so that a sanitizer sees any overrun. */
static bool decodes_to(SimdLevel simd, const void *stream, size_t stream_size, const void *text,
                       size_t text_size) {
    uint8_t *in = calloc(stream_size + SNAPPY_PADDING, 1),
            *out = malloc(text_size + SNAPPY_PADDING);
    memcpy(in, stream, stream_size);
    bool is_right = snappy_decompress(simd, in, stream_size, out, text_size) &&
                    (text == NULL || memcmp(out, text, text_size) == 0);
    free(in);
    free(out);
    return is_right;
}

static void decodes_the_example_of_the_specification(void **state) {
    assert_true(decodes_to(SIMD_PORTABLE, "\x07\x08xab\x01\x02", 7, "xababab", 7));
    assert_true(decodes_to(SIMD_PORTABLE, "\x00", 1, "", 0));
}

static void rejects_malformed_streams(void **state) {
    assert_false(decodes_to(SIMD_PORTABLE, "", 0, NULL, 0));
    assert_false(decodes_to(SIMD_PORTABLE, "\x07\x08xab\x01\x00", 7, NULL, 7)); /* No offset. */
    assert_false(decodes_to(SIMD_PORTABLE, "\x07\x08xab\x01\x04", 7, NULL, 7)); /* Too far. */
    assert_false(decodes_to(SIMD_PORTABLE, "\x06\x08xab\x01\x02", 7, NULL, 6)); /* Too long. */
    assert_false(decodes_to(SIMD_PORTABLE, "\x08\x08xab\x01\x02", 7, NULL, 8)); /* Too short. */
    assert_false(decodes_to(SIMD_PORTABLE, "\x07\x08xab\x01\x02", 6, NULL, 7)); /* Cut off. */
    assert_false(decodes_to(SIMD_PORTABLE, "\x01\xfc\xff\xff\xff\xff", 6, NULL, 1));
}

static void decodes_every_kind_of_element(void **state) {
    static Sample sample;
    for (unsigned seed = 0; seed < 400; seed++) {
        make_sample(&sample, seed);
        for (SimdLevel simd = SIMD_PORTABLE; simd <= simd_level_of_machine(); simd++) {
            assert_true(
                decodes_to(simd, sample.stream, sample.stream_size, sample.text, sample.text_size));
        }
    }
}

static void all_decoders_judge_a_damaged_stream_alike(void **state) {
    static Sample sample;
    for (unsigned seed = 0; seed < 1000; seed++) {
        make_sample(&sample, seed);
        sample.stream[below(&sample, sample.stream_size)] =
            (uint8_t)(seed % 3 == 0 ? 0 : below(&sample, 256));
        bool is_valid = snappy_decompress(SIMD_PORTABLE, sample.stream, sample.stream_size,
                                          sample.text, sample.text_size);
        assert_int_equal(is_valid,
                         decodes_to(simd_level_of_machine(), sample.stream, sample.stream_size,
                                    is_valid ? sample.text : NULL, sample.text_size));
    }
}

static void finds_a_sole_literal_in_place(void **state) {
    const uint8_t stream[SNAPPY_PADDING] = "\x03\x08xab\x01\x02";
    assert_ptr_equal(snappy_sole_literal(stream, 5, 3), stream + 2);
    assert_null(snappy_sole_literal(stream, 4, 3));
    assert_null(snappy_sole_literal(stream, 7, 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_the_example_of_the_specification),
        cmocka_unit_test(rejects_malformed_streams),
        cmocka_unit_test(decodes_every_kind_of_element),
        cmocka_unit_test(all_decoders_judge_a_damaged_stream_alike),
        cmocka_unit_test(finds_a_sole_literal_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
