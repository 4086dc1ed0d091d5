/* An item is a tag and then, unless it is null:
 *
 *   a number       big-endian at its type's width, with the bits changed to sort as unsigned;
 *   a nested value its items, then TAG_END;
 *   a string       its bytes with ESCAPED after each zero, then two zeros. If it had any zeros its
 *                  plain bytes follow, so that a reader can always borrow them. */
#include "column/nested.h"

#include "column/compare.h"
#include "column/scanner.h"

#include <math.h>
#include <stdlib.h>

enum { TAG_END, TAG_NULL, TAG_VALUE };
static const char ESCAPED = 1;
static const uint64_t SIGN_OF_DOUBLE = (uint64_t)1 << 63;

static uint64_t ordered_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &(double){isnan(value) ? NAN : value}, sizeof bits);
    return (bits & SIGN_OF_DOUBLE) != 0 ? ~bits : bits | SIGN_OF_DOUBLE;
}

static double double_of_ordered(uint64_t bits) {
    double value;
    bits = (bits & SIGN_OF_DOUBLE) != 0 ? bits & ~SIGN_OF_DOUBLE : ~bits;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static UInt128 integer_bias(size_t size) { return (UInt128)1 << (8 * size - 1); }

static void write_number(Builder *builder, Width width, const Value *item) {
    const size_t size = width_size(width);
    const UInt128 bits = width == WIDTH_DOUBLE ? ordered_bits(item->real)
                                               : (UInt128)item->integer + integer_bias(size);
    char bytes[sizeof bits];
    for (size_t at = 0; at < size; at++) bytes[at] = (char)(bits >> 8 * (size - 1 - at));
    builder_append(builder, (Bytes){bytes, size});
}

static Value read_number(Bytes *rest, Width width) {
    const size_t size = width_size(width);
    UInt128 bits = 0;
    for (size_t at = 0; at < size; at++) bits = bits << 8 | (uint8_t)rest->data[at];
    scan_skip(rest, size);
    if (width == WIDTH_DOUBLE) return (Value){.real = double_of_ordered((uint64_t)bits)};
    return (Value){.integer = (Int128)(bits - integer_bias(size))};
}

static size_t size_before_zero(Bytes bytes) {
    return bytes.size == 0 ? 0 : strnlen(bytes.data, bytes.size);
}

static void write_string(Builder *builder, Bytes string) {
    Bytes rest = string;
    for (size_t size; (size = size_before_zero(rest)) < rest.size; scan_skip(&rest, size + 1)) {
        builder_append(builder, (Bytes){rest.data, size + 1});
        builder_append_byte(builder, ESCAPED);
    }
    builder_append(builder, rest);
    builder_append(builder, (Bytes){"\0\0", 2});
    if (rest.size < string.size) builder_append(builder, string);
}

static Bytes read_string(Bytes *rest) {
    Bytes string = {rest->data, 0};
    for (bool had_zeros = false;; had_zeros = true, string.size++) {
        const size_t size = size_before_zero(*rest);
        const bool is_last = rest->data[size + 1] != ESCAPED;
        string.size += size;
        scan_skip(rest, size + 2);
        if (!is_last) continue;
        if (!had_zeros) return string;
        string.data = rest->data;
        scan_skip(rest, string.size);
        return string;
    }
}

static Bytes read_items(Bytes *rest, Type type) {
    NestedReader inner = nested_reader(type, *rest);
    for (Value item; nested_read(&inner, &item);) continue;
    const Bytes items = {rest->data, rest->size - inner.rest.size};
    scan_skip(rest, items.size + 1);
    return items;
}

bool nested_read(NestedReader *reader, Value *item) {
    Bytes *rest = &reader->rest;
    if (rest->size == 0 || rest->data[0] == TAG_END) return false;
    const Type type = reader->fields.items[reader->count++ % reader->fields.count]->type;
    const bool is_null = rest->data[0] == TAG_NULL;
    reader->type = type;
    scan_skip(rest, 1);
    if (is_null) {
        *item = (Value){.is_null = true};
    } else if (type_width(type) != WIDTH_STRING) {
        *item = read_number(rest, type_width(type));
    } else {
        *item = (Value){.bytes = type_is_nested(type) ? read_items(rest, type) : read_string(rest)};
    }
    return true;
}

size_t nested_count(Type type, Bytes bytes) {
    NestedReader reader = nested_reader(type, bytes);
    for (Value item; nested_read(&reader, &item);) continue;
    return reader.count;
}

bool nested_item(Type type, Bytes bytes, int64_t index, Value *item) {
    NestedReader reader = nested_reader(type, bytes);
    while (index >= 0 && nested_read(&reader, item)) {
        if (index-- == 0) return true;
    }
    return false;
}

int nested_compare(Type type, Bytes left, Bytes right) {
    NestedReader lefts = nested_reader(type, left), rights = nested_reader(type, right);
    for (Value one, other; nested_read(&lefts, &one);) {
        if (!nested_read(&rights, &other)) return 1;
        const int order = one.is_null || other.is_null ? other.is_null - one.is_null
                                                       : values_compare(lefts.type, &one, &other);
        if (order != 0) return order;
    }
    return rights.rest.size == 0 ? 0 : -1;
}

void nested_write(Builder *builder, Type type, const Value *item) {
    const bool is_null = item->is_null || type.id == TYPE_NULL;
    builder_append_byte(builder, is_null ? TAG_NULL : TAG_VALUE);
    if (is_null) return;
    if (type_is_nested(type)) {
        builder_append(builder, item->bytes);
        builder_append_byte(builder, TAG_END);
    } else if (type_width(type) == WIDTH_STRING) {
        write_string(builder, item->bytes);
    } else {
        write_number(builder, type_width(type), item);
    }
}

static void write_normalized_item(Builder *builder, Type type, Value item) {
    if (type_is_nested(type) && !item.is_null) {
        builder_append_byte(builder, TAG_VALUE);
        nested_write_normalized(builder, type, item.bytes);
        builder_append_byte(builder, TAG_END);
    } else {
        item.real += 0.0;
        nested_write(builder, type, &item);
    }
}

static int compare_strings(const void *left, const void *right) {
    return string_compare(left, right);
}

static Status write_normalized_map(Builder *builder, Type type, Bytes bytes) {
    const size_t count = nested_count(type, bytes) / 2;
    if (count == 0) return STATUS_OK;
    StringView *entries = arena_allocate(builder->arena, count * sizeof *entries,
                                         _Alignof(StringView), builder->error);
    if (entries == NULL) return STATUS_ERROR;
    Builder scratch = {.arena = builder->arena, .error = builder->error};
    NestedReader reader = nested_reader(type, bytes);
    for (Value item; nested_read(&reader, &item);) {
        write_normalized_item(&scratch, reader.type, item);
        if (reader.count % 2 == 1) continue;
        Bytes entry;
        TRY(builder_finish(&scratch, &entry));
        entries[reader.count / 2 - 1] = string_view(entry.data, entry.size);
    }
    qsort(entries, count, sizeof *entries, compare_strings);
    for (size_t index = 0; index < count; index++)
        builder_append(builder, string_bytes(&entries[index]));
    return STATUS_OK;
}

void nested_write_normalized(Builder *builder, Type type, Bytes bytes) {
    if (type.id == TYPE_MAP) {
        if (write_normalized_map(builder, type, bytes) != STATUS_OK) builder->failed = true;
        return;
    }
    NestedReader reader = nested_reader(type, bytes);
    for (Value item; nested_read(&reader, &item);)
        write_normalized_item(builder, reader.type, item);
}
