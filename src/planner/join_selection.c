/* planner/join_selection.c: chooses a join's strategy and the side that it builds. */
#include "logical/estimate.h"
#include "logical/join_keys.h"
#include "logical/size.h"
#include "planner/passes.h"

typedef enum { SIDES_NONE, SIDES_LEFT, SIDES_RIGHT, SIDES_BOTH } Sides;

enum { BUILT_ROW_OVERHEAD = 40 }; /* A row's place in a table, and the work of putting it there. */

static double size_of(Compiler *compiler, const Plan *plan) {
    if (!compiler->settings->estimate_rows) return plan_size(compiler, plan);
    return plan_estimate(compiler, plan)->rows * (row_width(plan->output) + BUILT_ROW_OVERHEAD);
}

static Sides spark_may_broadcast(JoinType type) {
    if (join_is_inner(type)) return SIDES_BOTH;
    return type == JOIN_FULL_OUTER    ? SIDES_NONE
           : type == JOIN_RIGHT_OUTER ? SIDES_LEFT
                                      : SIDES_RIGHT;
}

static Sides spark_may_hash(JoinType type) {
    return join_outputs_right(type) && type != JOIN_LEFT_SINGLE ? SIDES_BOTH : SIDES_RIGHT;
}

static Sides engine_may_build(JoinType type) {
    return type == JOIN_LEFT_SINGLE ? SIDES_RIGHT : SIDES_BOTH;
}

static Sides sides_where(bool left, bool right) { return (Sides)(left | right << 1); }

/* Settles on a strategy if any side qualifies: the smaller of two, and on a tie the right. */
static bool choose(Join *join, JoinStrategy strategy, unsigned sides, JoinReason reason) {
    if (sides == SIDES_NONE) return false;
    join->strategy = strategy;
    join->reason = reason;
    join->build_side =
        sides == SIDES_BOTH ? join->sizes[1] <= join->sizes[0] : sides == SIDES_RIGHT;
    return true;
}

static bool choose_merge(Join *join, JoinReason reason) {
    Sides held = join->type == JOIN_LEFT_SINGLE   ? SIDES_NONE
                 : join->type == JOIN_RIGHT_OUTER ? SIDES_LEFT
                                                  : SIDES_RIGHT;
    return choose(join, STRATEGY_SORT_MERGE, held, reason);
}

static bool choose_forced(Join *join, ForcedJoin forced) {
    switch (forced) {
    case FORCE_NONE: return false;
    case FORCE_BROADCAST:
        return choose(join, STRATEGY_BROADCAST_HASH, spark_may_broadcast(join->type),
                      REASON_FORCED);
    case FORCE_SHUFFLE_HASH:
        return choose(join, STRATEGY_SHUFFLED_HASH, spark_may_hash(join->type), REASON_FORCED);
    case FORCE_MERGE: return choose_merge(join, REASON_FORCED);
    }
    UNREACHABLE();
}

static Sides under_threshold(const Settings *settings, const Join *join) {
    double threshold = (double)settings->broadcast_threshold;
    return sides_where(join->sizes[0] <= threshold, join->sizes[1] <= threshold);
}

static Sides much_smaller(const Settings *settings, const Join *join) {
    double most = (double)settings->broadcast_threshold * (double)settings->shuffle_partitions;
    double factor = (double)settings->shuffled_hash_join_factor;
    const double *sizes = join->sizes;
    return sides_where(sizes[0] < most && sizes[0] * factor <= sizes[1],
                       sizes[1] < most && sizes[1] * factor <= sizes[0]);
}

static bool choose_with_keys(const Settings *settings, Join *join) {
    if (join->null_aware)
        return choose(join, STRATEGY_BROADCAST_HASH, SIDES_RIGHT, REASON_NULL_AWARE);
    if (choose_forced(join, (ForcedJoin)settings->forced_join)) return true;
    const Sides any = engine_may_build(join->type);
    const Sides broadcast = settings->estimate_rows ? any : spark_may_broadcast(join->type);
    const Sides hashed =
        settings->estimate_rows ? any : spark_may_hash(join->type) & much_smaller(settings, join);
    return choose(join, STRATEGY_BROADCAST_HASH, broadcast & under_threshold(settings, join),
                  REASON_UNDER_THRESHOLD) ||
           (!settings->prefer_sort_merge_join &&
            choose(join, STRATEGY_SHUFFLED_HASH, hashed, REASON_HASH_PREFERRED)) ||
           choose_merge(join, REASON_NO_BROADCAST);
}

static void choose_without_keys(const Settings *settings, Join *join) {
    Sides small =
        settings->forced_join == FORCE_BROADCAST ? SIDES_BOTH : under_threshold(settings, join);
    small &= engine_may_build(join->type);
    if (small == SIDES_NONE && join_is_inner(join->type)) {
        choose(join, STRATEGY_CARTESIAN, SIDES_RIGHT, REASON_NO_KEYS);
        return;
    }
    Sides usual = join->type == JOIN_FULL_OUTER ? SIDES_BOTH : spark_may_broadcast(join->type);
    choose(join, STRATEGY_NESTED_LOOP, small == SIDES_LEFT || small == SIDES_RIGHT ? small : usual,
           REASON_NO_KEYS);
}

Join select_join(Compiler *compiler, const Plan *plan) {
    JoinKeys keys = join_keys_of(compiler, plan);
    Join join = {
        .type = plan->join.type,
        .keys = {keys.keys[0], keys.keys[1]},
        .residual = keys.residual,
        .exists = plan->join.exists,
        .null_aware = keys.null_aware,
        .sizes = {size_of(compiler, plan_child(plan, 0)), size_of(compiler, plan_child(plan, 1))}};
    if (join.keys[0].count > 0 && choose_with_keys(compiler->settings, &join)) return join;
    join.keys[0] = join.keys[1] = (ExprList){0};
    join.residual = plan->join.condition;
    choose_without_keys(compiler->settings, &join);
    return join;
}
