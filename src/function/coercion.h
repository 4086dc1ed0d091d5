/* function/coercion.h: Spark's implicit casts, with ANSI mode on and off. */
#pragma once
#include "expr/expr.h"

/* The type that both widen to, as for UNION, VALUES and CASE. False if there is none. */
bool coercion_common_type(const Settings *settings, Type left, Type right, Type *out);

/* Checks a CAST, comparison, AND, OR, NOT, IS [NOT] NULL, IN, CASE or COALESCE whose children are
 * resolved, and returns it with its casts, type and nullability. */
const Expr *coercion_resolve(Compiler *compiler, const Expr *expr);
