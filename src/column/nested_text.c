#include "column/nested_text.h"

#include "column/compare.h"
#include "column/nested.h"
#include "column/value_text.h"

#include <stdlib.h>

typedef struct {
    const char *open, *close;
} Brackets;

static const struct {
    Brackets of_map, of_struct;
    const char *between_items, *after_key;
} punctuations[] = {
    [NESTED_AS_RESULT] = {{"{", "}"}, {"{", "}"}, ",", ":"},
    [NESTED_AS_CAST] = {{"{", "}"}, {"{", "}"}, ", ", " -> "},
    [NESTED_AS_PLAN] = {{"map(", ")"}, {"[", "]"}, ",", " -> "},
};

static void append(Builder *out, const char *text) { builder_append(out, bytes_of(text)); }

static void write_nested(Builder *out, const NestedFormat *format, Type type, Bytes bytes);

static void write_item(Builder *out, const NestedFormat *format, Type type, const Value *item) {
    char buffer[VALUE_TEXT_SIZE];
    if (item->is_null) {
        append(out, "null");
    } else if (type_is_nested(type)) {
        write_nested(out, format, type, item->bytes);
    } else if (format->style != NESTED_AS_RESULT) {
        builder_append(out, value_cast_text(format->zone, format->mode, type, item, buffer));
    } else {
        const char *quote = type.id == TYPE_STRING ? "\"" : "";
        append(out, quote);
        builder_append(out, value_text(format->zone, type, item, buffer));
        append(out, quote);
    }
}

typedef struct {
    Bytes key, value; /* As text. The key's ends with what follows a key. */
    size_t index;
} Entry;

static int compare_keys(const Entry *left, const Entry *right) {
    return values_compare(type_of(TYPE_BINARY), &(Value){.bytes = left->key},
                          &(Value){.bytes = right->key});
}

static int compare_entries(const void *left, const void *right) {
    int order = compare_keys(left, right);
    return order != 0                                                     ? order
           : ((const Entry *)left)->index < ((const Entry *)right)->index ? -1
                                                                          : 1;
}

/* spark-sql sorts a map by its text, and of keys that a cast has made equal it shows the last. */
static Status write_sorted_entries(Builder *out, const NestedFormat *format, Type type,
                                   Bytes bytes) {
    const size_t count = nested_count(type, bytes) / 2;
    if (count == 0) return STATUS_OK;
    Entry *entries =
        arena_allocate(out->arena, count * sizeof *entries, _Alignof(Entry), out->error);
    if (entries == NULL) return STATUS_ERROR;
    Builder texts = {.arena = out->arena, .error = out->error};
    NestedReader reader = nested_reader(type, bytes);
    for (Value item; nested_read(&reader, &item);) {
        const bool is_key = reader.count % 2 == 1;
        Entry *entry = &entries[(reader.count - 1) / 2];
        entry->index = reader.count;
        write_item(&texts, format, reader.type, &item);
        if (is_key) append(&texts, punctuations[format->style].after_key);
        TRY(builder_finish(&texts, is_key ? &entry->key : &entry->value));
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t index = 0; index < count; index++) {
        const bool is_last = index + 1 == count;
        if (!is_last && compare_keys(&entries[index], &entries[index + 1]) == 0) continue;
        builder_append(out, entries[index].key);
        builder_append(out, entries[index].value);
        if (!is_last) append(out, punctuations[format->style].between_items);
    }
    return STATUS_OK;
}

static void write_items(Builder *out, const NestedFormat *format, Type type, Bytes bytes) {
    NestedReader reader = nested_reader(type, bytes);
    for (Value item; nested_read(&reader, &item);) {
        if (type.id == TYPE_MAP && reader.count % 2 == 0) {
            append(out, punctuations[format->style].after_key);
        } else if (reader.count > 1) {
            append(out, punctuations[format->style].between_items);
        }
        if (type.id == TYPE_STRUCT && format->style == NESTED_AS_RESULT) {
            append(out, "\"");
            append(out, reader.fields.items[reader.count - 1]->name);
            append(out, "\":");
        }
        write_item(out, format, reader.type, &item);
    }
}

static void write_nested(Builder *out, const NestedFormat *format, Type type, Bytes bytes) {
    const Brackets brackets = type.id == TYPE_ARRAY ? (Brackets){"[", "]"}
                              : type.id == TYPE_MAP ? punctuations[format->style].of_map
                                                    : punctuations[format->style].of_struct;
    append(out, brackets.open);
    if (type.id != TYPE_MAP || format->style != NESTED_AS_RESULT) {
        write_items(out, format, type, bytes);
    } else if (write_sorted_entries(out, format, type, bytes) != STATUS_OK) {
        out->failed = true;
    }
    append(out, brackets.close);
}

Status nested_text(const NestedFormat *format, Type type, Bytes bytes, Arena *arena, Bytes *out,
                   Error *error) {
    Builder text = {.arena = arena, .error = error};
    write_nested(&text, format, type, bytes);
    return builder_finish(&text, out);
}
