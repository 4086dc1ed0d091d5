/* optimizer/arrange_windows.c: two windows with the same partitions and order become one. One with
 * fewer partition keys goes under one with more, whose need its exchange then meets too. */
#include "optimizer/rules.h"

static bool is_strict_subset(ExprList fewer, ExprList more) {
    FOR_EACH(key, fewer) {
        if (expr_list_find(more, key) < 0) return false;
    }
    return fewer.count < more.count;
}

const Plan *rule_arrange_windows(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_WINDOW) return plan;
    const Plan *below = plan_child(plan, 0);
    const Plan *lower = below->kind == PLAN_PROJECT ? plan_child(below, 0) : below;
    if (lower->kind != PLAN_WINDOW || !node_is_deterministic(compiler, plan) ||
        !node_is_deterministic(compiler, below) || !node_is_deterministic(compiler, lower))
        return plan;
    const Plan *input = plan_child(lower, 0);
    const AttributeMap available = attribute_map_of(compiler, input->output);
    const ExprList expressions = plan_expressions(compiler, plan);
    FOR_EACH(expr, expressions) {
        if (!expr_reads_only(expr, &available)) return plan;
    }
    const Window *upper = &plan->window;
    Plan arranged = {.kind = PLAN_WINDOW, .window = lower->window};
    if (expr_lists_equal(upper->partition_by, lower->window.partition_by) &&
        expr_lists_equal(upper->order_by, lower->window.order_by)) {
        arranged.window.functions =
            expr_list_concat(compiler, lower->window.functions, upper->functions);
    } else if (is_strict_subset(upper->partition_by, lower->window.partition_by)) {
        input = plan_with_child(compiler, plan, 0, input);
    } else {
        return plan;
    }
    return plan_project(compiler,
                        expr_list_concat(compiler,
                                         below == lower ? lower->output : below->projections,
                                         expr_to_attributes(compiler, upper->functions)),
                        plan_over(compiler, arranged, input));
}
