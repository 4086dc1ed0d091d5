/* base/error.h: how executor and I/O code fails. The front end jumps instead: see compiler.h. */
#pragma once
#include "base/macros.h"

#include <stdarg.h>

typedef enum { STATUS_OK, STATUS_ERROR } Status;

typedef uint32_t Position; /* One more than a byte offset into the statement's text. */
#define NO_POSITION ((Position)0)

typedef struct {
    char error_class[128]; /* Spark's, such as DIVIDE_BY_ZERO. */
    char message[2048];    /* Names the cause and the remedy. */
    Position position;
} Error;

void error_format(Error *error, const char *error_class, const char *format, ...) PRINTF_LIKE(3, 4);
void error_format_list(Error *error, const char *error_class, const char *format, va_list list)
    PRINTF_LIKE(3, 0);

/* Fills the error, with no position, and yields STATUS_ERROR. */
#define FAIL(error, ...) (error_format(error, __VA_ARGS__), STATUS_ERROR)

/* Returns on failure, so the caller must hold nothing. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (UNLIKELY((call) != STATUS_OK)) return STATUS_ERROR;                                    \
    } while (0)
