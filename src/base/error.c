#include "base/error.h"

#include <stdio.h>

void error_format_list(Error *error, const char *error_class, const char *format, va_list list) {
    snprintf(error->error_class, sizeof error->error_class, "%s", error_class);
    vsnprintf(error->message, sizeof error->message, format, list);
    error->position = NO_POSITION;
}

void error_format(Error *error, const char *error_class, const char *format, ...) {
    va_list list;
    va_start(list, format);
    error_format_list(error, error_class, format, list);
    va_end(list);
}
