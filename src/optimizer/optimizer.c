#include "optimizer/optimizer.h"

#include "optimizer/rules.h"

typedef const Plan *(*Rule)(Compiler *compiler, const Plan *plan);

enum { MAX_PASSES = 100 };

/* Applied to each node from the root down, so that a filter sinks all the way in one pass. */
static const Rule sinking_rules[] = {
    rule_simplify_expressions,
    rule_avoid_cross_joins,
    rule_eliminate_outer_join,
    rule_push_filters,
};

/* Applied to each node from the leaves up. */
static const Rule rising_rules[] = {
    rule_fold_values,
    rule_propagate_empty,
    rule_collapse_projections,
    rule_merge_limits,
};

static const Plan *simplify_once(Compiler *compiler, const Plan *plan, void *context) {
    for (size_t index = 0; index < COUNT_OF(sinking_rules); index++)
        plan = sinking_rules[index](compiler, plan);
    plan = plan_map_children(compiler, plan, simplify_once, context);
    for (size_t index = 0; index < COUNT_OF(rising_rules); index++)
        plan = rising_rules[index](compiler, plan);
    return plan;
}

static const Plan *simplify(Compiler *compiler, const Plan *plan) {
    const Plan *before = NULL;
    for (size_t pass = 0; pass < MAX_PASSES && plan != before; pass++) {
        before = plan;
        plan = simplify_once(compiler, plan, NULL);
    }
    return plan;
}

static const Plan *apply_upwards(Compiler *compiler, const Plan *plan, void *rule) {
    return (*(Rule *)rule)(compiler, plan_map_children(compiler, plan, apply_upwards, rule));
}

/* A filter sinks before its IN or EXISTS becomes a join, as in Spark. Each round of rewriting lays
 * bare the subqueries of the next level. */
static const Plan *unnest_subqueries(Compiler *compiler, const Plan *plan) {
    for (;;) {
        const Plan *rewritten =
            apply_upwards(compiler, plan, &(Rule){rule_rewrite_scalar_subqueries});
        if (rewritten == plan)
            rewritten = apply_upwards(compiler, plan, &(Rule){rule_rewrite_all_subqueries});
        if (rewritten == plan) return plan;
        plan = simplify(compiler, rewritten);
    }
}

const Plan *optimizer_run(Compiler *compiler, const Plan *plan) {
    plan = unnest_subqueries(compiler, simplify(compiler, rule_attach_hints(compiler, plan)));
    plan = simplify(compiler, rule_infer_filters(compiler, plan));
    if (compiler->settings->estimate_rows) {
        plan = rule_order_joins(compiler, rule_prune_columns(compiler, plan));
    }
    return apply_upwards(compiler, rule_prune_columns(compiler, plan),
                         &(Rule){rule_collapse_projections});
}

const Plan *optimizer_rerun(Compiler *compiler, const Plan *plan) {
    return apply_upwards(compiler, plan, &(Rule){rule_merge_limits});
}
