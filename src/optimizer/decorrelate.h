/* optimizer/decorrelate.h: pulls a subquery's references to the outer query up to its root, where
 * they can become a join's condition. */
#pragma once
#include "expr/attribute_map.h"
#include "logical/plan.h"

typedef struct { /* The expressions read `plan` and the outer query. */
    const Plan *plan;
    JoinHint hint;
    ExprList conditions; /* Which rows of `plan` belong to an outer row. */
    ExprList columns;    /* The subquery's result for such a row. */
    bool columns_read_outer;
    /* The subquery aggregates without keys, so an outer row has one row of `plan` or none. Then
     * `columns` hold for the nulls of an outer join too, and `having` says whether they are a
     * result. */
    bool is_one_group;
    ExprList having;
} Decorrelated;

/* The plan gets new ids, since a subquery that was copied may be joined twice. */
Decorrelated decorrelate(Compiler *compiler, const Expr *subquery);
