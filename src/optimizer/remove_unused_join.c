/* optimizer/remove_unused_join.c: a left or right join of which only the preserved side is used can
 * but repeat its rows. It goes if it never does, or if nothing would notice. */
#include "logical/uniqueness.h"
#include "optimizer/rules.h"

static const Plan *without_join(Compiler *compiler, const Plan *project, bool may_repeat) {
    if (project->kind != PLAN_PROJECT) return project;
    const Plan *join = plan_child(project, 0);
    if (join->kind != PLAN_JOIN ||
        (join->join.type != JOIN_LEFT_OUTER && join->join.type != JOIN_RIGHT_OUTER) ||
        !node_is_deterministic(compiler, project))
        return project;
    const size_t kept = join->join.type == JOIN_RIGHT_OUTER;
    const AttributeMap available = attribute_map_of(compiler, plan_child(join, kept)->output);
    FOR_EACH(item, project->projections) {
        if (!expr_reads_only(item, &available)) return project;
    }
    if (!may_repeat && !join_side_is_unique(compiler, join, !kept)) return project;
    return plan_with_child(compiler, project, 0, plan_child(join, kept));
}

const Plan *rule_remove_unused_join(Compiler *compiler, const Plan *plan) {
    if (!ignores_duplicates(plan)) return without_join(compiler, plan, false);
    return plan_with_child(compiler, plan, 0, without_join(compiler, plan_child(plan, 0), true));
}
