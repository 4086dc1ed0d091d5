/* function/registry.h: finds functions by name, and builds calls to them. */
#pragma once
#include "expr/expr.h"

typedef struct { /* One file's functions. */
    const Function *functions;
    size_t count;
} FunctionFamily;

const Function *function_find(const char *name); /* In lower case. NULL if there is none. */

/* A resolved call, scalar or aggregate, of resolved arguments, or what it is replaced by. Fails for
 * a wrong number or type of arguments. */
const Expr *function_resolve(Compiler *compiler, const Function *function, ExprList arguments,
                             Position position);
/* The same for a function that is known to exist. */
const Expr *function_call(Compiler *compiler, const char *name, ExprList arguments);

/* Whether Spark has a built-in function of this name, which Hibana may lack. */
bool function_is_known_to_spark(const char *name);

extern const FunctionFamily aggregate_family, arithmetic_family, bitwise_family, conditional_family,
    date_arithmetic_family, date_family, hash_family, constructor_family, extraction_family,
    generator_family, like_family, math_family, rounding_family, string_family, window_family;
