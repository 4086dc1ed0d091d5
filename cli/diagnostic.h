/* diagnostic.h: errors and warnings on standard error, in the layout that editors understand:
 *
 *     job.sql:3:8: error: [UNRESOLVED_COLUMN] ...
 *      3 | SELECT nope FROM t
 *        |        ^
 */
#pragma once
#include <hibana/hibana.h>

#include "text.h"

typedef struct {
    const char *source;  /* A file's name, or a stand-in such as "<stdin>". */
    size_t line, column; /* From 1; columns count characters. */
} Location;

Location location_after(Location start, Slice text);

typedef struct {
    Slice sql;
    Location location; /* Of its first byte. */
} Statement;

void diagnostic_error(const Statement *statement, const HibanaError *error);
void diagnostic_warning(const Statement *statement, const char *warning_class, const char *message);

/* For a failure that no statement caused. */
__attribute__((format(printf, 1, 2))) void diagnostic_failure(const char *format, ...);

/* Fills *error as the library would, and returns HIBANA_ERROR. */
__attribute__((format(printf, 4, 5))) HibanaStatus diagnostic_describe(HibanaError *error,
                                                                       const char *error_class,
                                                                       ptrdiff_t offset,
                                                                       const char *format, ...);
