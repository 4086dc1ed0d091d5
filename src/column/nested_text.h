/* column/nested_text.h: arrays, maps and structs as text. */
#pragma once
#include "column/environment.h"
#include "column/type.h"

typedef enum {
    NESTED_AS_RESULT, /* {"a":[1,null],"b":{"k":2}}, as spark-sql prints it. */
    NESTED_AS_CAST,   /* {[1, null], {k -> 2}} */
    NESTED_AS_PLAN,   /* [[1,null],map(k -> 2)] */
} NestedStyle;

typedef struct {
    NestedStyle style;
    const TimeZone *zone;
    ErrorMode mode; /* For value_cast_text. */
} NestedFormat;

/* The text of a nested value that is not null, in `arena`. */
MUST_USE Status nested_text(const NestedFormat *format, Type type, Bytes bytes, Arena *arena,
                            Bytes *out, Error *error);
