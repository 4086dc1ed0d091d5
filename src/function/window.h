/* function/window.h: the functions that exist only over a window. All need an ORDER BY. They have
 * no kernels: the window operator computes them. */
#pragma once
#include "expr/expr.h"

typedef enum {
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,     /* The number of tiles, a positive int literal. */
    WINDOW_LAG,       /* The value, the distance as an int literal, and the default. */
    WINDOW_LEAD,      /* The same. */
    WINDOW_NTH_VALUE, /* The value, and a positive int literal. It alone looks at its frame. */
} WindowKind;

typedef struct WindowFunction {
    WindowKind kind;
    bool ignores_nulls;
} WindowFunction;

static inline const WindowFunction *window_function_of(const Expr *expr) { /* Or NULL. */
    return expr->kind == EXPR_CALL ? expr->call.function->window : NULL;
}

/* The function as IGNORE NULLS changes it, or NULL if it does not take that. */
const Function *window_function_ignoring_nulls(const Function *function);
