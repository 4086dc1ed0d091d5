/* logical/hints.c: finds the join hints that are marked in a plan. */
#include "logical/plan.h"

const char *join_hint_name(JoinHint hint) {
    static const char *const names[] = {
        [HINT_NONE] = "none",
        [HINT_BROADCAST] = "broadcast",
        [HINT_MERGE] = "merge",
        [HINT_SHUFFLE_HASH] = "shuffle_hash",
        [HINT_REPLICATE_NL] = "shuffle_replicate_nl",
    };
    return names[hint];
}

void join_hint_override(Compiler *compiler, JoinHint inner, JoinHint outer) {
    if (inner == outer) return;
    compiler_warn(compiler, "HINT_OVERRIDDEN",
                  "The hint %s is overridden by the hint %s on the same side of a join, and has "
                  "no effect.",
                  join_hint_name(inner), join_hint_name(outer));
}

static const Plan *take_marks(Compiler *compiler, const Plan *plan, void *context) {
    JoinHint *taken = context;
    if (plan->children.count != 1) return plan;
    if (plan->kind != PLAN_HINTED) return plan_map_children(compiler, plan, take_marks, taken);
    if (*taken == HINT_NONE) *taken = plan->hint;
    join_hint_override(compiler, plan->hint, *taken);
    return take_marks(compiler, plan_child(plan, 0), taken);
}

const Plan *plan_take_hint(Compiler *compiler, const Plan *plan, JoinHint *hint) {
    *hint = HINT_NONE;
    return take_marks(compiler, plan, hint);
}

static const Plan *drop_marks(Compiler *compiler, const Plan *plan, void *context) {
    if (plan->children.count != 1) return plan;
    if (plan->kind != PLAN_HINTED) return plan_map_children(compiler, plan, drop_marks, context);
    compiler_warn(compiler, "HINT_WITHOUT_JOIN",
                  "The hint %s marks rows that are not the input of a join, and has no effect.",
                  join_hint_name(plan->hint));
    return drop_marks(compiler, plan_child(plan, 0), context);
}

const Plan *plan_drop_hint(Compiler *compiler, const Plan *plan) {
    return drop_marks(compiler, plan, NULL);
}
