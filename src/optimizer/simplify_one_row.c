/* optimizer/simplify_one_row.c: at most one row is sorted and distinct already. */
#include "optimizer/rules.h"

const Plan *rule_simplify_one_row(Compiler *compiler, const Plan *plan) {
    if ((plan->kind != PLAN_SORT && plan->kind != PLAN_AGGREGATE) ||
        plan_max_rows(plan_child(plan, 0)) > 1)
        return plan;
    if (plan->kind == PLAN_SORT) return plan_child(plan, 0);
    return only_groups(plan) ? plan_project(compiler, plan->output, plan_child(plan, 0))
                             : rule_drop_distinct(compiler, plan);
}
