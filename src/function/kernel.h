/* function/kernel.h: what the kernels of scalar functions share. */
#pragma once
#include "expr/expr.h"

/* Calls the function's `row` for each row that is valid in `out`, with a result of zeros. A string
 * result is borrowed from an argument or is from call_allocate. It serves rare functions, and the
 * rows that a fast loop cannot vouch for. */
MUST_USE Status kernel_by_rows(const Call *call, Vector *out);
#define BY_ROWS(row_function) .kernel = kernel_by_rows, .row = (row_function)

static inline int call_variant(const Call *call) { return call->expr->call.function->variant; }

/* Fails in MODE_ANSI, adding how to avoid that, and otherwise makes the result null. */
MUST_USE Status call_reject(const Call *call, Value *result, const char *error_class,
                            const char *problem);
/* Stores an integer that overflowed the call's type: wrapped in MODE_LEGACY, else rejected. */
MUST_USE Status call_overflow(const Call *call, Int128 value, Value *result,
                              const char *error_class);
MUST_USE Status call_reject_decimal(const Call *call, Value *result); /* It has too many digits. */

/* Room for a string result, or NULL with the error filled. */
char *call_allocate(const Call *call, size_t size);
