/* column/nested.h: reads and writes arrays, maps and structs.
 *
 * A nested value is one self-contained byte string, so operators carry it as they do any string.
 * It is a sequence of items: elements, fields, or keys and values in turn. Equal values have equal
 * bytes, and the order of the bytes is Spark's order of the values. The exceptions are -0.0 and the
 * order of a map's entries, which nested_write_normalized removes. Two arrays are concatenated by
 * joining their bytes. */
#pragma once
#include "column/builder.h"
#include "column/type.h"

typedef struct {
    ColumnList fields;
    Bytes rest;
    size_t count; /* Items read so far. */
    Type type;    /* Of the last of them. */
} NestedReader;

/* `bytes` must be from a row that is not null. */
static inline NestedReader nested_reader(Type type, Bytes bytes) {
    return (NestedReader){.fields = type_fields(type), .rest = bytes};
}
bool nested_read(NestedReader *reader, Value *item); /* False at the end. It borrows any bytes. */

size_t nested_count(Type type, Bytes bytes); /* Of items: two for each entry of a map. */
bool nested_item(Type type, Bytes bytes, int64_t index, Value *item); /* False if out of range. */
/* Unlike the order of the bytes, this takes -0.0 for 0.0. */
int nested_compare(Type type, Bytes left, Bytes right);

void nested_write(Builder *builder, Type type, const Value *item);
/* Writes all the items of a nested value, with 0.0 for -0.0 and each map in its keys' order. */
void nested_write_normalized(Builder *builder, Type type, Bytes bytes);
