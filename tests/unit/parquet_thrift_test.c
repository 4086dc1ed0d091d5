/* The bytes are written out from the description of Thrift's compact protocol. */
#include "format/parquet/thrift.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define CURSOR(text) ((Cursor){(const uint8_t *)(text), sizeof(text) - 1, false})

static bool skips_as_struct(Cursor cursor) {
    thrift_skip(&cursor, (ThriftField){.type = THRIFT_STRUCT});
    return !cursor.failed && cursor.remaining == 0;
}

static void reads_fields_by_short_and_long_ids(void **state) {
    Cursor cursor = CURSOR("\x15\x03"         /* 1: i32 -2 */
                           "\x21"             /* 3: true */
                           "\x08\xd8\x04\x02" /* 300: two bytes */
                           "hi\x00");
    ThriftField field = {0};
    assert_true(thrift_next_field(&cursor, &field) && field.id == 1);
    assert_true(thrift_integer(&cursor, field) == -2);
    assert_true(thrift_next_field(&cursor, &field) && field.id == 3);
    assert_true(thrift_boolean(&cursor, field));
    assert_true(thrift_next_field(&cursor, &field) && field.id == 300);
    assert_memory_equal(thrift_binary(&cursor, field).data, "hi", 2);
    assert_false(thrift_next_field(&cursor, &field) || cursor.failed);
}

static void skips_fields_that_it_does_not_know(void **state) {
    assert_true(skips_as_struct(CURSOR("\x19\x21\x01\x02"      /* A list of two booleans. */
                                       "\x1b\x01\x85\x01k\x02" /* A map from text to i32. */
                                       "\x1b\x00"              /* An empty map. */
                                       "\x17........"          /* A double. */
                                       "\x1c\x13\x7f\x00"      /* A struct with a byte. */
                                       "\x00")));
}

static void rejects_counts_beyond_the_input(void **state) {
    assert_false(skips_as_struct(CURSOR("\x19\xf1\xff\xff\xff\xff\x7f\x00")));
    assert_false(skips_as_struct(CURSOR("\x1b\xff\xff\xff\xff\xff\xff\x7f\x11\x00")));
    Cursor cursor = CURSOR("\x3c\x00\x00\x00");
    assert_int_equal(thrift_struct_list(&cursor, (ThriftField){.type = THRIFT_LIST}, 2), 0);
    assert_true(cursor.failed);
}

static void rejects_a_negative_size(void **state) {
    Cursor cursor = CURSOR("\x01");
    assert_int_equal(thrift_natural(&cursor, (ThriftField){.type = THRIFT_I32}), 0);
    assert_true(cursor.failed);
}

static void rejects_nesting_that_would_exhaust_the_stack(void **state) {
    static uint8_t bytes[2000001];
    memset(bytes, 0x1c, sizeof bytes / 2); /* Each opens a struct, which a zero later closes. */
    assert_false(skips_as_struct((Cursor){bytes, sizeof bytes, false}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_fields_by_short_and_long_ids),
        cmocka_unit_test(skips_fields_that_it_does_not_know),
        cmocka_unit_test(rejects_counts_beyond_the_input),
        cmocka_unit_test(rejects_a_negative_size),
        cmocka_unit_test(rejects_nesting_that_would_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
