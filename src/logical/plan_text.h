/* logical/plan_text.h: a logical plan as text, in Spark's layout. */
#pragma once
#include "logical/plan.h"

typedef enum {
    PLAN_TEXT_PARSED,
    PLAN_TEXT_RESOLVED,
    PLAN_TEXT_SIZES, /* Resolved, with each node's estimated size. */
} PlanStyle;

void plan_write(Text *text, const Plan *plan, PlanStyle style);
