/* optimizer/merge_unions.c: a union takes in the inputs of the unions under it. Under DISTINCT it
 * also takes those that are made distinct themselves, and needs an input only once. */
#include "optimizer/rules.h"

static bool is_distinct_union(const Plan *plan) {
    return only_groups(plan) && plan_child(plan, 0)->kind == PLAN_UNION &&
           expr_lists_equal(plan->output, plan_child(plan, 0)->output);
}

static void add_inputs(Compiler *compiler, const Plan *plan, bool is_distinct, PlanList *inputs) {
    compiler_check_depth(compiler);
    if (plan->kind == PLAN_UNION || (is_distinct && is_distinct_union(plan))) {
        FOR_EACH(child, plan->children) add_inputs(compiler, child, is_distinct, inputs);
    } else {
        LIST_PUSH(compiler, inputs, plan);
    }
}

const Plan *rule_merge_unions(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_UNION) return plan;
    PlanList inputs = {0};
    add_inputs(compiler, plan, false, &inputs);
    return inputs.count == plan->children.count ? plan : plan_union(compiler, inputs);
}

const Plan *rule_merge_distinct_unions(Compiler *compiler, const Plan *plan) {
    enum { MOST_COMPARED = 64 };
    if (!is_distinct_union(plan)) return plan;
    PlanList inputs = {0}, kept = {0};
    add_inputs(compiler, plan, true, &inputs);
    FOR_EACH(input, inputs) {
        bool repeats = false;
        for (size_t index = 0; index < MIN(kept.count, (size_t)MOST_COMPARED) && !repeats; index++)
            repeats = plans_give_same_rows(compiler, kept.items[index], input);
        if (!repeats) LIST_PUSH(compiler, &kept, input);
    }
    return plan_with_child(compiler, plan, 0,
                           kept.count == 1 ? kept.items[0] : plan_union(compiler, kept));
}
