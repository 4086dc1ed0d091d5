#include "optimizer/decorrelate.h"

#include "optimizer/rules.h"

typedef struct {
    Compiler *compiler;
    const Expr *subquery;
    AttributeMap postponed; /* Aliases that cannot be computed inside, and what they stand for. */
} Puller;

typedef struct {
    const Plan *plan;
    ExprList conditions;
} Pulled;

static _Noreturn void refuse(const Puller *puller, const char *where) {
    compiler_unsupported(puller->compiler, puller->subquery->position,
                         "a subquery that refers to the outer query %s", where);
}

static bool reads_outer(const Expr *expr) { return expr_contains_kind(expr, EXPR_OUTER); }

static const Expr *expand(Puller *puller, const Expr *expr) {
    return expr_substitute(puller->compiler, expr, &puller->postponed);
}

/* Moves a condition's correlated conjuncts to `pulled`, and returns the others. */
static ExprList pull_conjuncts(Puller *puller, const Expr *condition, ExprList *pulled) {
    ExprList conjuncts = expr_conjuncts(puller->compiler, condition), local = {0};
    FOR_EACH(written, conjuncts) {
        const Expr *conjunct = expand(puller, written);
        LIST_PUSH(puller->compiler, reads_outer(conjunct) ? pulled : &local, conjunct);
    }
    return local;
}

static Pulled pull(Puller *puller, const Plan *plan);

/* The projection passes all of its input on, for whatever was pulled through it to read. */
static Pulled pull_through_project(Puller *puller, const Plan *project) {
    Compiler *compiler = puller->compiler;
    Pulled below = pull(puller, plan_child(project, 0));
    ExprList projections = below.plan->output;
    FOR_EACH(item, project->projections) {
        if (item->kind != EXPR_ALIAS) continue;
        const Expr *alias = expand(puller, item);
        if (reads_outer(alias)) {
            attribute_map_put(compiler, &puller->postponed, alias, expr_unalias(alias));
        } else {
            LIST_PUSH(compiler, &projections, alias);
        }
    }
    return (Pulled){plan_project(compiler, projections, below.plan), below.conditions};
}

static void require_local(Puller *puller, const Plan *plan, const char *where) {
    ExprList expressions = plan_expressions(puller->compiler, plan);
    FOR_EACH(expr, expressions) {
        if (reads_outer(expand(puller, expr))) refuse(puller, where);
    }
}

/* Adds the inner side of each `inner = outer` to `keys`, so that the conditions read nothing else.
 */
static Pulled correlate_by_keys(Puller *puller, Pulled below, ExprList *keys) {
    Compiler *compiler = puller->compiler;
    ExprList projections = below.plan->output, conditions = {0};
    FOR_EACH(condition, below.conditions) {
        AttributeMap grouped = attribute_map_of(compiler, *keys);
        if (expr_reads_only(condition, &grouped)) {
            LIST_PUSH(compiler, &conditions, condition);
            continue;
        }
        bool is_equality =
            condition->kind == EXPR_COMPARE && (condition->comparison == COMPARE_EQUAL ||
                                                condition->comparison == COMPARE_NULL_SAFE_EQUAL);
        size_t inner_side = is_equality && reads_outer(expr_child(condition, 0));
        if (!is_equality || reads_outer(expr_child(condition, inner_side)) ||
            expr_references(compiler, expr_child(condition, !inner_side)).count > 0) {
            refuse(puller, "under an aggregation or a window other than by an equality");
        }
        const Expr *key = expr_child(condition, inner_side);
        if (key->kind != EXPR_ATTRIBUTE) {
            LIST_PUSH(compiler, &projections, expr_alias(compiler, key, "_correlation"));
            key = expr_to_attribute(compiler, projections.items[projections.count - 1]);
        }
        LIST_PUSH(compiler, keys, key);
        LIST_PUSH(
            compiler, &conditions,
            expr_compare(compiler, condition->comparison, expr_child(condition, !inner_side), key));
    }
    return (Pulled){plan_project(compiler, projections, below.plan), conditions};
}

static Pulled pull_through_aggregate(Puller *puller, const Plan *aggregate, Pulled below) {
    require_local(puller, aggregate, "in an aggregation");
    ExprList keys = aggregate->aggregate.keys;
    below = correlate_by_keys(puller, below, &keys);
    below.plan =
        plan_aggregate(puller->compiler, keys, aggregate->aggregate.aggregates, below.plan);
    return below;
}

static Pulled pull_through_window(Puller *puller, const Plan *window) {
    Pulled below = pull(puller, plan_child(window, 0));
    require_local(puller, window, "in a window function");
    Plan keyed = {.kind = PLAN_WINDOW, .window = window->window};
    below = correlate_by_keys(puller, below, &keyed.window.partition_by);
    below.plan = plan_over(puller->compiler, keyed, below.plan);
    return below;
}

/* Resolves a child that must not be correlated at all. */
static const Plan *pull_nothing(Puller *puller, const Plan *plan, const char *where) {
    size_t postponed = puller->postponed.count;
    if (pull(puller, plan).conditions.count > 0 || puller->postponed.count > postponed)
        refuse(puller, where);
    return plan;
}

static Pulled pull_through_join(Puller *puller, const Plan *join) {
    Compiler *compiler = puller->compiler;
    const JoinType type = join->join.type;
    const Plan *sides[2];
    ExprList conditions = {0};
    for (size_t side = 0; side < 2; side++) {
        if (join_keeps_unmatched(type, !side) || (side == 1 && !join_outputs_right(type))) {
            sides[side] =
                pull_nothing(puller, plan_child(join, side), "on the optional side of a join");
            continue;
        }
        Pulled below = pull(puller, plan_child(join, side));
        sides[side] = below.plan;
        conditions = expr_list_concat(compiler, conditions, below.conditions);
    }
    if (!join_is_inner(type))
        require_local(puller, join, "in the condition of an outer, semi or anti join");
    const Expr *condition =
        expr_and(compiler, pull_conjuncts(puller, join->join.condition, &conditions));
    return (Pulled){plan_rejoin(compiler, join, sides[0], sides[1], condition), conditions};
}

static Pulled pull(Puller *puller, const Plan *plan) {
    Compiler *compiler = puller->compiler;
    compiler_check_depth(compiler);
    switch (plan->kind) {
    case PLAN_FILTER: {
        Pulled below = pull(puller, plan_child(plan, 0));
        below.plan = plan_filter(
            compiler, pull_conjuncts(puller, plan->condition, &below.conditions), below.plan);
        return below;
    }
    case PLAN_PROJECT: return pull_through_project(puller, plan);
    case PLAN_JOIN: return pull_through_join(puller, plan);
    case PLAN_SORT: return pull(puller, plan_child(plan, 0));
    case PLAN_AGGREGATE:
        if (plan->aggregate.keys.count > 0)
            return pull_through_aggregate(puller, plan, pull(puller, plan_child(plan, 0)));
        require_local(puller, plan, "in an aggregation");
        pull_nothing(puller, plan_child(plan, 0), "under a nested aggregation without keys");
        break;
    case PLAN_REPARTITION:
    case PLAN_GENERATE: {
        Pulled below = pull(puller, plan_child(plan, 0));
        require_local(puller, plan, "in a generator or a partitioning");
        return (Pulled){plan_with_child(compiler, plan, 0, below.plan), below.conditions};
    }
    case PLAN_WINDOW: return pull_through_window(puller, plan);
    case PLAN_EXPAND:
    case PLAN_LIMIT:
    case PLAN_UNION:
        FOR_EACH(child, plan->children)
            pull_nothing(puller, child, "under a LIMIT, a UNION or grouping sets");
        require_local(puller, plan, "in grouping sets");
        break;
    case PLAN_HINTED:
    case PLAN_MATERIALIZED:
    case PLAN_SCAN:
    case PLAN_RANGE:
    case PLAN_VALUES:
    case PLAN_ONE_ROW:
    case UNRESOLVED_PLAN_KINDS: break;
    }
    return (Pulled){.plan = plan};
}

static bool passes_one_row_on(const Plan *plan) {
    return plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER || plan->kind == PLAN_SORT ||
           (plan->kind == PLAN_LIMIT && plan->limit.rows.count > 0 && plan->limit.rows.offset == 0);
}

static bool is_one_group(const Plan *plan) {
    while (passes_one_row_on(plan)) plan = plan_child(plan, 0);
    return plan->kind == PLAN_AGGREGATE && plan->aggregate.keys.count == 0;
}

/* Of no rows, an aggregate is null, unless it never is: then it is a count. */
const Expr *or_result_of_no_rows(Compiler *compiler, const Expr *column, const Expr *aggregate) {
    Expr *value = expr_copy(compiler, expr_to_attribute(compiler, column));
    value->nullable = true;
    if (aggregate->nullable) return value;
    const Expr *zero = expr_literal(compiler, aggregate->type, (Value){0});
    return expr_node(compiler, EXPR_COALESCE, EXPR_LIST(compiler, value, zero));
}

/* An outer row that no group matches must see the aggregates of no rows, so everything above the
 * aggregation is put off until after the join. */
static Pulled pull_one_group(Puller *puller, const Plan *plan, ExprList *having) {
    Compiler *compiler = puller->compiler;
    if (plan->kind != PLAN_AGGREGATE) {
        Pulled below = pull_one_group(puller, plan_child(plan, 0), having);
        if (plan->kind == PLAN_FILTER) LIST_PUSH(compiler, having, expand(puller, plan->condition));
        if (plan->kind != PLAN_PROJECT) return below;
        FOR_EACH(item, plan->projections) {
            if (item->kind == EXPR_ALIAS)
                attribute_map_put(compiler, &puller->postponed, item,
                                  expand(puller, expr_unalias(item)));
        }
        return below;
    }
    Pulled grouped = pull_through_aggregate(puller, plan, pull(puller, plan_child(plan, 0)));
    FOR_EACH(alias, plan->aggregate.aggregates) {
        attribute_map_put(compiler, &puller->postponed, alias,
                          or_result_of_no_rows(compiler, alias, alias));
    }
    return grouped;
}

static const Expr *bind_arguments(Compiler *compiler, const Expr *expr, void *arguments) {
    if (expr->kind == EXPR_OUTER) return expr_substitute(compiler, expr_child(expr, 0), arguments);
    return expr_map_children(compiler, expr, bind_arguments, arguments);
}

Decorrelated decorrelate(Compiler *compiler, const Expr *subquery) {
    const Plan *plan = plan_with_fresh_ids(compiler, subquery->subquery.plan);
    if (subquery->subquery.outer.count == 0)
        return (Decorrelated){
            .plan = plan, .hint = subquery->subquery.hint, .columns = plan->output};
    if (subquery->subquery.kind == SUBQUERY_EXISTS && plan->kind == PLAN_LIMIT &&
        passes_one_row_on(plan))
        plan = plan_child(plan, 0);
    Puller puller = {.compiler = compiler, .subquery = subquery};
    Decorrelated result = {.hint = subquery->subquery.hint, .is_one_group = is_one_group(plan)};
    Pulled pulled =
        result.is_one_group ? pull_one_group(&puller, plan, &result.having) : pull(&puller, plan);
    ExprList columns = expr_list_map(compiler, plan->output, expr_substitute, &puller.postponed);
    FOR_EACH(column, columns) result.columns_read_outer |= reads_outer(column);

    AttributeMap arguments =
        attribute_map_pairing(compiler, subquery->subquery.outer, subquery_arguments(subquery));
    result.plan = pulled.plan;
    result.conditions = expr_list_map(compiler, pulled.conditions, bind_arguments, &arguments);
    result.columns = expr_list_map(compiler, columns, bind_arguments, &arguments);
    result.having = expr_list_map(compiler, result.having, bind_arguments, &arguments);
    return result;
}
