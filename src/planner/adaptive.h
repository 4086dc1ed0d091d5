/* planner/adaptive.h: plans a query again each time that some of its stages have finished. */
#pragma once
#include "planner/physical.h"

typedef struct { /* Starts with the first five members set. */
    QueryPlan *query;
    const Plan *logical;
    const Physical *root;
    bool is_subquery;
    PhysicalList
        *reusable; /* The query's exchanges whose rows are still held, as they were planned. */
    PhysicalList started; /* The exchanges that are to run, or to reuse others, now. */
    bool has_begun;
    const Repartition *expected;
} AdaptivePlan;

/* Chooses the stages that can run now, in `started`. If there are none, `root` is the final plan.
 */
void adaptive_plan_stages(AdaptivePlan *plan);

/* After the caller has run those, and set the statistics of each: plans the rest again, and takes
 * the result unless it has more shuffles. */
void adaptive_plan_again(AdaptivePlan *plan);
