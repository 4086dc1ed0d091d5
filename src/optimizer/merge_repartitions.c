/* optimizer/merge_repartitions.c: a repartition makes idle what is directly under it and only
 * places or orders rows. */
#include "optimizer/rules.h"

static bool undoes_sort(const Repartition *upper, const Plan *sort) {
    if (upper->kind == REPARTITION_REBALANCE) return true;
    const bool only_counts = upper->count > 0 && upper->exprs.count == 0;
    return !only_counts && !sort->sort.local;
}

static int64_t partition_count(const Settings *settings, const Repartition *repartition) {
    if (repartition->count > 0) return repartition->count;
    const bool starts_wider = settings->adaptive.enabled && settings->adaptive.coalesces &&
                              settings->adaptive.initial_partitions != SETTING_UNSET;
    return starts_wider ? settings->adaptive.initial_partitions : settings->shuffle_partitions;
}

const Plan *rule_merge_repartitions(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_REPARTITION) return plan;
    const Repartition *upper = &plan->repartition;
    const Plan *below = plan_child(plan, 0);
    bool is_idle = below->kind == PLAN_SORT && undoes_sort(upper, below);
    if (below->kind == PLAN_REPARTITION) {
        const Repartition *lower = &below->repartition;
        if (lower->kind == REPARTITION_REBALANCE) {
            is_idle = upper->kind == REPARTITION_REBALANCE;
        } else if (upper->kind == REPARTITION_COALESCE && lower->kind != REPARTITION_COALESCE) {
            return upper->count >= partition_count(compiler->settings, lower) ? below : plan;
        } else {
            is_idle = true;
        }
    }
    if (!is_idle || !node_is_deterministic(compiler, plan)) return plan;
    return plan_with_child(compiler, plan, 0, plan_child(below, 0));
}
