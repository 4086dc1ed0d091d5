/* optimizer/except_as_filter.c: (x WHERE a) EXCEPT (x WHERE b) => x WHERE a AND b is not true, if
 * b reads only columns that are compared. */
#include "optimizer/rules.h"

/* The plan with the filters under its projection taken out. */
static const Plan *unfiltered(Compiler *compiler, const Plan *plan, ExprList *conjuncts) {
    const Plan *input = plan->kind == PLAN_PROJECT ? plan_child(plan, 0) : plan;
    for (; input->kind == PLAN_FILTER; input = plan_child(input, 0))
        *conjuncts = expr_list_concat(compiler, EXPR_LIST(compiler, input->condition), *conjuncts);
    return plan->kind == PLAN_PROJECT ? plan_with_child(compiler, plan, 0, input) : input;
}

static bool compares_whole_rows(Compiler *compiler, const Plan *join) {
    const ExprList conjuncts = expr_conjuncts(compiler, join->join.condition),
                   left = plan_child(join, 0)->output, right = plan_child(join, 1)->output;
    if (conjuncts.count != left.count || conjuncts.count != right.count) return false;
    FOR_EACH(conjunct, conjuncts) {
        if (!expr_equal(conjunct,
                        expr_compare(compiler, COMPARE_NULL_SAFE_EQUAL, left.items[conjunct_index],
                                     right.items[conjunct_index])))
            return false;
    }
    return true;
}

const Plan *rule_except_as_filter(Compiler *compiler, const Plan *plan) {
    if (!only_groups(plan)) return plan;
    const Plan *join = plan_child(plan, 0);
    if (join->kind != PLAN_JOIN || join->join.type != JOIN_LEFT_ANTI || join_is_hinted(join) ||
        !compares_whole_rows(compiler, join))
        return plan;
    const Plan *left = plan_child(join, 0), *right = plan_child(join, 1);
    ExprList conjuncts = {0};
    const Plan *source = unfiltered(compiler, right, &conjuncts);
    const Expr *condition = expr_and(compiler, conjuncts);
    if (condition == NULL || !expr_is_deterministic(condition) ||
        expr_contains_kind(condition, EXPR_SUBQUERY) ||
        !plans_give_same_rows(compiler, unfiltered(compiler, left, &(ExprList){0}), source))
        return plan;
    AttributeMap on_left = attribute_map_pairing(compiler, right->output, left->output);
    if (!expr_reads_only(condition, &on_left)) return plan;
    const Expr *is_true =
        expr_node(compiler, EXPR_COALESCE,
                  EXPR_LIST(compiler, expr_substitute(compiler, condition, &on_left),
                            expr_boolean(compiler, false)));
    return plan_with_child(
        compiler, plan, 0,
        plan_filter(compiler, EXPR_LIST(compiler, expr_unary(compiler, EXPR_NOT, is_true)), left));
}
