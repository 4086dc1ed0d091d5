/* optimizer/remove_aggregates.c: a grouping goes if its input is unique already, if the aggregation
 * above it ignores duplicates anyway, or if any one of its rows will do. */
#include "logical/uniqueness.h"
#include "optimizer/rules.h"

bool ignores_duplicates(const Plan *plan) {
    if (plan->kind != PLAN_AGGREGATE) return false;
    FOR_EACH(alias, plan->aggregate.aggregates) {
        const Expr *call = expr_unalias(alias);
        if (!expr_is_deterministic(call) ||
            (!call->call.distinct &&
             (call->call.function->flags & FUNCTION_IGNORES_DUPLICATES) == 0))
            return false;
    }
    return true;
}

/* Groups by the columns that `project` renames, and renames them afterwards. */
static const Plan *group_before_renaming(Compiler *compiler, const Plan *aggregate,
                                         const Plan *project, const Plan *input) {
    AttributeMap definitions = attribute_map_of(compiler, project->projections);
    ExprList keys = {0}, below = project->projections, above = {0};
    FOR_EACH(column, aggregate->output) {
        const Expr *source = expr_substitute(compiler, column, &definitions);
        if (source->kind != EXPR_ATTRIBUTE) source = column;
        if (column_index < aggregate->aggregate.keys.count) {
            expr_list_add_unique(compiler, &keys, source);
            if (!expr_equal(source, column)) expr_list_add_unique(compiler, &below, source);
        }
        LIST_PUSH(compiler, &above,
                  expr_equal(source, column) ? column : expr_alias_as(compiler, source, column));
    }
    return plan_project(compiler, above,
                        plan_aggregate(compiler, keys, aggregate->aggregate.aggregates,
                                       plan_project(compiler, below, input)));
}

const Plan *rule_remove_aggregates(Compiler *compiler, const Plan *plan) {
    const bool takes_any_row =
        plan->kind == PLAN_LIMIT && plan->limit.rows.count == 1 && plan->limit.rows.offset == 0;
    if (!takes_any_row && !ignores_duplicates(plan)) return plan;
    const Plan *below = plan_child(plan, 0);
    const bool is_projected = below->kind == PLAN_PROJECT && node_is_deterministic(compiler, below);
    const Plan *lower = is_projected ? plan_child(below, 0) : below;
    if (only_groups(lower)) {
        const Plan *project = is_projected ? below : plan_project(compiler, lower->output, lower);
        const Plan *input = plan_child(lower, 0);
        if (!takes_any_row) return group_before_renaming(compiler, plan, project, input);
        return plan_with_child(compiler, plan, 0, plan_with_child(compiler, project, 0, input));
    }
    if (only_groups(plan) && plan_is_unique_on(compiler, below, plan->aggregate.keys))
        return plan_project(compiler, plan->output, below);
    return plan;
}
