/* Exports, against the layouts of the Arrow specification. */
#include "column/arrow.h"

#include "column/nested.h"

#include <cmocka.h>

static Memory memory;
static Pool pool = {.memory = &memory};
static Arena arena = {.pool = &pool};
static Error error;
static Compiler compiler = {.arena = &arena, .error = &error};

/* Exports the rows (value, null, value), and moves the column out of its parent. */
static struct ArrowArray export_column(Type type, Value value, bool as_text,
                                       const char *expected_format) {
    ColumnPointer column = &(Column){"name", type};
    ArrowFormat format = {.columns = {&column, 1}, .as_text = as_text, .pool = &pool};
    assert_int_equal(time_zone_load(&arena, "Asia/Tokyo", &format.zone, &error), STATUS_OK);
    struct ArrowSchema schema;
    assert_int_equal(arrow_export_schema(&format, &schema, &error), STATUS_OK);
    assert_string_equal(schema.children[0]->format, expected_format);
    assert_string_equal(schema.children[0]->name, "name");
    schema.release(&schema);

    Vector *vector = vector_create(&compiler, type);
    for (size_t row = 0; row < 3; row++) vector_put(vector, row, &value);
    vector_set_null(vector, 1);
    vector_narrow(vector, 3);
    struct ArrowArray parent;
    assert_int_equal(
        arrow_export_batch(&format, &(Batch){.count = 3, .columns = &vector}, &parent, &error),
        STATUS_OK);
    struct ArrowArray child = *parent.children[0];
    parent.children[0]->release = NULL;
    parent.release(&parent);
    arena_release(&arena);
    assert_int_equal(child.null_count, 1);
    assert_int_equal(*(const uint8_t *)child.buffers[0] & 7, 5);
    return child;
}

static void check_fixed(Type type, Value value, const char *format, const void *expected,
                        size_t size) {
    struct ArrowArray array = export_column(type, value, false, format);
    assert_memory_equal((const char *)array.buffers[1] + 2 * size, expected, size);
    array.release(&array);
}

static void numbers_get_their_own_widths(void **state) {
    Value minus_two = {.integer = -2};
    check_fixed(type_of(TYPE_TINYINT), minus_two, "c", &(int8_t){-2}, 1);
    check_fixed(type_of(TYPE_SMALLINT), minus_two, "s", &(int16_t){-2}, 2);
    check_fixed(type_of(TYPE_DATE), minus_two, "tdD", &(int32_t){-2}, 4);
    check_fixed(type_of(TYPE_TIMESTAMP), minus_two, "tsu:Asia/Tokyo", &(int64_t){-2}, 8);
    check_fixed(type_decimal(30, 1), minus_two, "d:30,1", &(Int128){-2}, 16);
    check_fixed(type_of(TYPE_FLOAT), (Value){.real = 0.5}, "f", &(float){0.5F}, 4);
}

static void booleans_become_bits(void **state) {
    struct ArrowArray array =
        export_column(type_of(TYPE_BOOLEAN), (Value){.integer = 1}, false, "b");
    assert_int_equal(*(const uint8_t *)array.buffers[1] & 5, 5);
    array.release(&array);
}

static void text_skips_nulls(void **state) {
    struct ArrowArray array = export_column(type_decimal(3, 2), (Value){.integer = 5}, true, "u");
    assert_memory_equal(array.buffers[1], ((int32_t[]){0, 4, 4, 8}), 4 * sizeof(int32_t));
    assert_memory_equal(array.buffers[2], "0.050.05", 8);
    array.release(&array);
}

/* A nested value whose items are the ints from 0 up to `count`. */
static Value counting_value(int count) {
    Builder builder = {.arena = &arena, .error = &error};
    for (int item = 0; item < count; item++)
        nested_write(&builder, type_of(TYPE_INT), &(Value){.integer = item});
    Value value = {0};
    assert_int_equal(builder_finish(&builder, &value.bytes), STATUS_OK);
    return value;
}

static void a_list_may_hold_more_than_a_batch(void **state) {
    Type type = type_array(&compiler, type_of(TYPE_INT));
    struct ArrowArray array = export_column(type, counting_value(3000), false, "+l");
    assert_memory_equal(array.buffers[1], ((int32_t[]){0, 3000, 3000, 6000}), 4 * sizeof(int32_t));
    assert_int_equal(array.children[0]->length, 6000);
    assert_int_equal(((const int32_t *)array.children[0]->buffers[1])[5999], 2999);
    array.release(&array);
}

static void a_map_is_a_list_of_pairs(void **state) {
    Type type = type_map(&compiler, type_of(TYPE_INT), type_of(TYPE_INT));
    struct ArrowArray array = export_column(type, counting_value(4), false, "+m");
    assert_memory_equal(array.buffers[1], ((int32_t[]){0, 2, 2, 4}), 4 * sizeof(int32_t));
    struct ArrowArray **pair = array.children[0]->children;
    assert_memory_equal(pair[0]->buffers[1], ((int32_t[]){0, 2, 0, 2}), 4 * sizeof(int32_t));
    assert_memory_equal(pair[1]->buffers[1], ((int32_t[]){1, 3, 1, 3}), 4 * sizeof(int32_t));
    array.release(&array);
}

static void a_null_struct_keeps_its_place_in_each_field(void **state) {
    ColumnPointer fields[] = {&(Column){"a", type_of(TYPE_INT)}, &(Column){"b", type_of(TYPE_INT)}};
    Type type = type_struct(&compiler, (ColumnList){fields, 2});
    struct ArrowArray array = export_column(type, counting_value(2), false, "+s");
    assert_int_equal(array.children[1]->length, 3);
    assert_int_equal(((const int32_t *)array.children[1]->buffers[1])[2], 1);
    array.release(&array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_get_their_own_widths),
        cmocka_unit_test(booleans_become_bits),
        cmocka_unit_test(text_skips_nulls),
        cmocka_unit_test(a_list_may_hold_more_than_a_batch),
        cmocka_unit_test(a_map_is_a_list_of_pairs),
        cmocka_unit_test(a_null_struct_keeps_its_place_in_each_field),
    };
    memory_init(&memory, 64 << 20);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    memory_destroy(&memory);
    return failures;
}
