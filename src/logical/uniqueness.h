/* logical/uniqueness.h: on which columns no two rows of a plan agree. Nulls count as equal. */
#pragma once
#include "logical/plan.h"

/* Whether it is known that no two rows agree on all of `exprs`. */
bool plan_is_unique_on(Compiler *compiler, const Plan *plan, ExprList exprs);

/* Whether a join has keys, and one of its sides is unique on its own. */
bool join_side_is_unique(Compiler *compiler, const Plan *join, size_t side);
