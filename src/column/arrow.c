#include "column/arrow.h"

#include "column/value_text.h"

#include <stdio.h>
#include <stdlib.h>

/* Exports use malloc and not the pool, because they may outlive the engine. A child owns its own
 * memory, since a consumer may move it out of its parent. */

static Status fail_out_of_memory(Error *error) {
    return FAIL(error, "UNABLE_TO_ACQUIRE_MEMORY",
                "The machine has no memory left for the result. Release the batches already read.");
}

static const char *const formats[] = {
    [TYPE_NULL] = "n",
    [TYPE_BOOLEAN] = "b",
    [TYPE_TINYINT] = "c",
    [TYPE_SMALLINT] = "s",
    [TYPE_INT] = "i",
    [TYPE_BIGINT] = "l",
    [TYPE_FLOAT] = "f",
    [TYPE_DOUBLE] = "g",
    [TYPE_DECIMAL] = "d:",
    [TYPE_STRING] = "u",
    [TYPE_BINARY] = "z",
    [TYPE_DATE] = "tdD",
    [TYPE_TIMESTAMP] = "tsu:",
    [TYPE_TIMESTAMP_NTZ] = "tsu:",
    [TYPE_YEAR_MONTH_INTERVAL] = "tiM",
    [TYPE_DAY_TIME_INTERVAL] = "tDu",
};

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t index = 0; index < schema->n_children; index++) {
        struct ArrowSchema *child = schema->children[index];
        if (child->release != NULL) child->release(child);
    }
    free(schema->private_data);
    schema->release = NULL;
}

static bool export_field(const ArrowFormat *format, const Column *column, struct ArrowSchema *out) {
    enum { FORMAT_SIZE = 96 };
    size_t name_size = strlen(column->name) + 1;
    char *text = malloc(FORMAT_SIZE + name_size);
    if (text == NULL) return false;
    Type type = format->as_text ? type_of(TYPE_STRING) : column->type;
    if (type.id == TYPE_DECIMAL) {
        snprintf(text, FORMAT_SIZE, "%s%d,%d", formats[type.id], type.precision, type.scale);
    } else {
        const char *zone = type.id == TYPE_TIMESTAMP ? time_zone_name(format->zone) : "";
        snprintf(text, FORMAT_SIZE, "%s%s", formats[type.id], zone);
    }
    *out = (struct ArrowSchema){.format = text,
                                .name = memcpy(text + FORMAT_SIZE, column->name, name_size),
                                .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema,
                                .private_data = text};
    return true;
}

Status arrow_export_schema(const ArrowFormat *format, struct ArrowSchema *out, Error *error) {
    size_t count = format->columns.count;
    struct ArrowSchema *fields = calloc(count + 1, sizeof *fields + sizeof(struct ArrowSchema *));
    out->release = NULL;
    if (fields == NULL) return fail_out_of_memory(error);
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .children = (struct ArrowSchema **)(fields + count),
                                .release = release_schema,
                                .private_data = fields};
    for (size_t index = 0; index < count; index++) {
        if (!export_field(format, format->columns.items[index], &fields[index])) {
            release_schema(out);
            return fail_out_of_memory(error);
        }
        out->children[out->n_children++] = &fields[index];
    }
    return STATUS_OK;
}

enum { VALIDITY_BUFFER, VALUES_BUFFER, BYTES_BUFFER, BUFFER_COUNT };

typedef struct { /* The private data of an array. Pointers to the children follow them. */
    void *buffers[BUFFER_COUNT];
    struct ArrowArray children[];
} Export;

static void release_array(struct ArrowArray *array) {
    for (int64_t index = 0; index < array->n_children; index++) {
        struct ArrowArray *child = array->children[index];
        if (child->release != NULL) child->release(child);
    }
    Export *export = array->private_data;
    for (size_t index = 0; index < BUFFER_COUNT; index++) free(export->buffers[index]);
    free(export);
    array->release = NULL;
}

static Export *start_array(size_t length, size_t child_count, struct ArrowArray *out) {
    size_t child_size = sizeof(struct ArrowArray) + sizeof(struct ArrowArray *);
    Export *export = calloc(1, sizeof *export + child_count * child_size);
    out->release = NULL;
    if (export == NULL) return NULL;
    *out = (struct ArrowArray){
        .length = (int64_t)length,
        .n_buffers = 1,
        .buffers = (const void **)export->buffers,
        .children =
            child_count == 0 ? NULL : (struct ArrowArray **)(export->children + child_count),
        .release = release_array,
        .private_data = export,
    };
    return export;
}

/* Zeroed, and never empty: some consumers take NULL for a missing buffer. */
static void *add_buffer(Export *export, size_t index, size_t size) {
    return export->buffers[index] = calloc(1, round_up(size + 1, 8));
}

static Status export_validity(const Vector *vector, struct ArrowArray *array, Error *error) {
    size_t count = (size_t)array->length;
    if (vector->validity == NULL) return STATUS_OK;
    void *bits = add_buffer(array->private_data, VALIDITY_BUFFER, divide_up(count, 8));
    if (bits == NULL) return fail_out_of_memory(error);
    memcpy(bits, vector->validity, divide_up(count, 8));
    for (size_t row = 0; row < count; row++) array->null_count += !vector_is_valid(vector, row);
    return STATUS_OK;
}

static size_t text_capacity(const Vector *vector, size_t count) {
    if (vector->width != WIDTH_STRING) return count * VALUE_TEXT_SIZE;
    size_t size = 0;
    for (size_t row = 0; row < count; row++) {
        if (vector_is_valid(vector, row)) size += ((const StringView *)vector->values)[row].size;
    }
    return size;
}

static Status export_text(const TimeZone *zone, const Vector *vector, struct ArrowArray *array,
                          Error *error) {
    Export *export = array->private_data;
    size_t count = (size_t)array->length, capacity = text_capacity(vector, count), size = 0;
    if (capacity > INT32_MAX) {
        return FAIL(error, "LIMIT_EXCEEDED",
                    "The strings of %zu rows exceed the 2 GB that an Arrow array holds. Select "
                    "shorter ones.",
                    count);
    }
    array->n_buffers = 3;
    int32_t *offsets = add_buffer(export, VALUES_BUFFER, (count + 1) * sizeof *offsets);
    char *bytes = export->buffers[BYTES_BUFFER] = malloc(capacity + 1);
    if (offsets == NULL || bytes == NULL) return fail_out_of_memory(error);
    for (size_t row = 0; row < count; row++) {
        if (vector_is_valid(vector, row)) {
            char buffer[VALUE_TEXT_SIZE];
            Value value = vector_get(vector, row);
            Bytes text = value_text(zone, vector->type, &value, buffer);
            memcpy(bytes + size, text.data, text.size);
            size += text.size;
        }
        offsets[row + 1] = (int32_t)size;
    }
    char *trimmed = realloc(bytes, size + 1);
    if (trimmed != NULL) export->buffers[BYTES_BUFFER] = trimmed;
    return STATUS_OK;
}

static size_t exported_bits(Type type) {
    if (type.id == TYPE_BOOLEAN) return 1;
    if (type.id == TYPE_TINYINT) return 8;
    if (type.id == TYPE_SMALLINT) return 16;
    if (type.id == TYPE_FLOAT) return 32;
    return type.id == TYPE_DECIMAL ? 128 : 8 * width_size(type_width(type));
}

static Status export_fixed(const Vector *vector, struct ArrowArray *array, Error *error) {
    size_t count = (size_t)array->length, bits = exported_bits(vector->type);
    array->n_buffers = 2;
    uint8_t *out = add_buffer(array->private_data, VALUES_BUFFER, divide_up(count * bits, 8));
    if (out == NULL) return fail_out_of_memory(error);
    if (bits == 8 * width_size(vector->width)) {
        memcpy(out, vector->values, count * bits / 8);
    } else if (vector->type.id == TYPE_FLOAT) {
        for (size_t row = 0; row < count; row++)
            ((float *)out)[row] = (float)((const double *)vector->values)[row];
    } else {
        for (size_t row = 0; row < count; row++) {
            Int128 value = load_integer(vector->width, vector->values, row);
            if (bits == 1) out[row / 8] |= (uint8_t)((value != 0) << (row % 8));
            if (bits == 8) out[row] = (uint8_t)value;
            if (bits == 16) ((int16_t *)out)[row] = (int16_t)value;
            if (bits == 128) ((Int128 *)out)[row] = value;
        }
    }
    return STATUS_OK;
}

static Status export_column(const ArrowFormat *format, Vector *vector, size_t count,
                            struct ArrowArray *out, Error *error) {
    if (start_array(count, 0, out) == NULL) return fail_out_of_memory(error);
    if (vector->type.id == TYPE_NULL && !format->as_text) {
        out->n_buffers = 0;
        out->null_count = out->length;
        return STATUS_OK;
    }
    vector_flatten(vector, count);
    TRY(export_validity(vector, out, error));
    if (format->as_text || vector->width == WIDTH_STRING)
        return export_text(format->zone, vector, out, error);
    return export_fixed(vector, out, error);
}

Status arrow_export_batch(const ArrowFormat *format, const Batch *batch, struct ArrowArray *out,
                          Error *error) {
    Export *export = start_array(batch->count, format->columns.count, out);
    if (export == NULL) return fail_out_of_memory(error);
    for (size_t index = 0; index < format->columns.count; index++) {
        struct ArrowArray *child = out->children[out->n_children++] = &export->children[index];
        if (export_column(format, batch->columns[index], batch->count, child, error) != STATUS_OK) {
            release_array(out);
            return STATUS_ERROR;
        }
    }
    return STATUS_OK;
}
