#include "column/type.h"

#include "column/calendar.h"
#include "column/scanner.h"

#include <math.h>
#include <stdio.h>

static const char *const type_names[] = {
    [TYPE_NULL] = "VOID",
    [TYPE_BOOLEAN] = "BOOLEAN",
    [TYPE_TINYINT] = "TINYINT",
    [TYPE_SMALLINT] = "SMALLINT",
    [TYPE_INT] = "INT",
    [TYPE_BIGINT] = "BIGINT",
    [TYPE_FLOAT] = "FLOAT",
    [TYPE_DOUBLE] = "DOUBLE",
    [TYPE_DECIMAL] = "DECIMAL",
    [TYPE_STRING] = "STRING",
    [TYPE_BINARY] = "BINARY",
    [TYPE_DATE] = "DATE",
    [TYPE_TIMESTAMP] = "TIMESTAMP",
    [TYPE_TIMESTAMP_NTZ] = "TIMESTAMP_NTZ",
    [TYPE_YEAR_MONTH_INTERVAL] = "INTERVAL",
    [TYPE_DAY_TIME_INTERVAL] = "INTERVAL",
};

static const struct {
    const char *name;
    int64_t size;
} units[] = {
    [UNIT_YEAR] = {"YEAR", 12},
    [UNIT_MONTH] = {"MONTH", 1},
    [UNIT_DAY] = {"DAY", MICROS_PER_DAY},
    [UNIT_HOUR] = {"HOUR", MICROS_PER_HOUR},
    [UNIT_MINUTE] = {"MINUTE", MICROS_PER_MINUTE},
    [UNIT_SECOND] = {"SECOND", MICROS_PER_SECOND},
};

const char *interval_unit_name(IntervalUnit unit) { return units[unit].name; }
int64_t interval_unit_size(IntervalUnit unit) { return units[unit].size; }

char interval_unit_separator(IntervalUnit unit) {
    return unit == UNIT_MONTH ? '-' : unit == UNIT_HOUR ? ' ' : ':';
}

int64_t type_maximum(Type type) {
    if (type.id == TYPE_TINYINT) return INT8_MAX;
    if (type.id == TYPE_SMALLINT) return INT16_MAX;
    return type_width(type) == WIDTH_32 ? INT32_MAX : INT64_MAX;
}

int64_t type_wrap(Type type, Int128 value) {
    int unused_bits = __builtin_clzll((uint64_t)type_maximum(type)) - 1;
    return (int64_t)((uint64_t)value << unused_bits) >> unused_bits;
}

int64_t type_saturate(Type type, double value) {
    int64_t maximum = MAX(type_maximum(type), INT32_MAX); /* Narrower types go by way of int. */
    if (isnan(value)) return 0;
    if (value >= (double)maximum) return type_wrap(type, maximum);
    return type_wrap(type, value <= (double)(-maximum - 1) ? -maximum - 1 : (int64_t)value);
}

Type type_as_decimal(Type type) {
    static const int digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 20};
    return type_is_integral(type) ? type_decimal(digits[type.id], 0) : type;
}

TypeLabel type_label(Type type) {
    TypeLabel label;
    const char *name = type_names[type.id];
    if (type.id == TYPE_DECIMAL) {
        snprintf(label.text, sizeof label.text, "%s(%d,%d)", name, type.precision, type.scale);
    } else if (!type_is_interval(type)) {
        snprintf(label.text, sizeof label.text, "%s", name);
    } else if (type.first_unit == type.last_unit) {
        snprintf(label.text, sizeof label.text, "%s %s", name, units[type.first_unit].name);
    } else {
        snprintf(label.text, sizeof label.text, "%s %s TO %s", name, units[type.first_unit].name,
                 units[type.last_unit].name);
    }
    return label;
}

const char *type_sql_name(Compiler *compiler, Type type) {
    return compiler_text(compiler, bytes_of(type_label(type).text));
}

const char *type_name(Compiler *compiler, Type type) {
    char *name = compiler_text(compiler, bytes_of(type_label(type).text));
    for (char *letter = name; *letter != '\0'; letter++) *letter = ascii_lower(*letter);
    return name;
}

const Shape type_shape = {
    .size = sizeof(Type),
    .fields =
        FIELDS(FIELD(Type, id, PLAIN), FIELD(Type, precision, PLAIN), FIELD(Type, scale, PLAIN),
               FIELD(Type, first_unit, PLAIN), FIELD(Type, last_unit, PLAIN)),
};

const Shape value_shape = {
    .size = sizeof(Value),
    .fields = FIELDS(FIELD(Value, integer, PLAIN), FIELD(Value, real, PLAIN),
                     FIELD(Value, bytes, BYTES), FIELD(Value, is_null, PLAIN)),
};

const Shape column_shape = {
    .size = sizeof(Column),
    .fields = FIELDS(FIELD(Column, name, NAME), FIELD(Column, type, STRUCT, .shape = &type_shape)),
};
