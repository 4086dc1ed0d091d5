/* format/parquet/schema.h: a file's columns, and the types that Spark gives them. */
#pragma once
#include "base/cursor.h"
#include "column/type.h"

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_LEN_BYTE_ARRAY,
} PhysicalType;

typedef struct { /* A top-level field. */
    Column column;
    const char *unsupported; /* The feature that keeps it from being read, or NULL. */
    size_t leaf;             /* Its first chunk in each row group. */
    PhysicalType physical;
    uint32_t fixed_size; /* Of a FIXED_LEN_BYTE_ARRAY. */
    bool is_optional, is_unsigned, in_milliseconds;
    bool is_julian;      /* Written in Spark 2's hybrid calendar. */
    bool has_type_order; /* Its statistics are declared to follow its type's order. */
} ParquetField;

typedef struct {
    ParquetField *fields;
    size_t field_count, leaf_count;
} ParquetSchema;

/* Reads a list of `count` schema elements. Malformed ones fail the cursor, not the call. */
MUST_USE Status parquet_schema_read(Cursor *cursor, size_t count, Arena *arena, ParquetSchema *out,
                                    Error *error);

/* Applies what only the schema that Spark stores beside Parquet's can say. */
void parquet_schema_apply_spark_types(ParquetSchema *schema, Bytes json);

/* The first field after `previous`, which may be NULL, that has the name. NULL if none has. */
const ParquetField *parquet_schema_find(const ParquetSchema *schema, const Settings *settings,
                                        const char *name, const ParquetField *previous);

/* Whether the field's values are also values of `type`, in the same unit. */
bool parquet_field_reads_as(const ParquetField *field, Type type);
