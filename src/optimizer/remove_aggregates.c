/* optimizer/remove_aggregates.c: a grouping goes if its input is unique already, if the aggregation
 * above it ignores duplicates anyway, or if any one of its rows will do. */
#include "logical/uniqueness.h"
#include "optimizer/rules.h"

const Plan *rule_remove_aggregates(Compiler *compiler, const Plan *plan) {
    const bool takes_any_row =
        plan->kind == PLAN_LIMIT && plan->limit.rows.count == 1 && plan->limit.rows.offset == 0;
    if (!takes_any_row && !ignores_duplicates(plan)) return plan;
    const Plan *below = plan_child(plan, 0);
    const bool is_projected = below->kind == PLAN_PROJECT && node_is_deterministic(compiler, below);
    const Plan *lower = is_projected ? plan_child(below, 0) : below;
    if (only_groups(lower)) {
        const Plan *project = is_projected ? below : plan_project(compiler, lower->output, lower);
        return plan_with_child(compiler, plan, 0,
                               plan_with_child(compiler, project, 0, plan_child(lower, 0)));
    }
    if (only_groups(plan) && plan_is_unique_on(compiler, below, plan->aggregate.keys))
        return plan_project(compiler, plan->output, below);
    return plan;
}
