/* optimizer/merge_limits.c: drops a limit that cannot bind, and makes two limits one. */
#include "optimizer/rules.h"

const Plan *rule_merge_limits(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_LIMIT) return plan;
    const Plan *below = plan_child(plan, 0);
    const Limit upper = plan->limit.rows;
    if (upper.offset == 0 && upper.count >= plan_max_rows(below)) return below;
    if (below->kind != PLAN_LIMIT) return plan;
    const Limit lower = below->limit.rows;
    int64_t remaining = lower.count == NO_LIMIT ? NO_LIMIT : MAX(lower.count - upper.offset, 0);
    return plan_limit(compiler, (Limit){MIN(upper.count, remaining), lower.offset + upper.offset},
                      plan_child(below, 0));
}
