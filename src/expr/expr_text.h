/* expr/expr_text.h: expressions as Spark prints them. */
#pragma once
#include "expr/expr.h"

typedef enum {
    STYLE_COLUMN_NAME, /* sum((a + 1)): names a result column, and stands in messages. */
    STYLE_PLAN,        /* sum((a#3L + 1)): shows ids and implicit casts, for EXPLAIN. */
} ExprStyle;

void expr_write(Text *text, const Expr *expr, ExprStyle style);
void expr_write_list(Text *text, ExprList list, ExprStyle style, const char *separator);
const char *expr_text(Compiler *compiler, const Expr *expr, ExprStyle style);
