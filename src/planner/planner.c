#include "planner/planner.h"

#include "optimizer/optimizer.h"
#include "planner/passes.h"

typedef struct {
    const Plan *written;
    NodeId slot;
} KnownSubquery;

typedef struct {
    QueryPlan query;
    LIST(KnownSubquery) known;
} Planner;

static const Physical *plan_whole(Planner *planner, const Plan *plan, bool is_root);

/* Copies of one subquery, which pushed filters make, share a slot. */
static const Expr *number_subquery(Compiler *compiler, const Expr *expr, void *context) {
    Planner *planner = context;
    if (expr->kind != EXPR_SUBQUERY) return expr;
    Expr *slot = CLONE(compiler, Expr, .kind = EXPR_SLOT, .type = expr->type, .nullable = true);
    FOR_EACH(known, planner->known) {
        if (known.written == expr->subquery.plan) slot->slot = known.slot;
    }
    if (slot->slot != 0) return slot;
    const Physical *inner =
        plan_whole(planner, optimizer_run(compiler, expr->subquery.plan), false);
    const Physical *subquery =
        physical_over(&planner->query, (Physical){.kind = PHYSICAL_SUBQUERY}, inner);
    LIST_PUSH(compiler, &planner->query.subqueries, subquery);
    LIST_PUSH(compiler, &planner->known, (KnownSubquery){expr->subquery.plan, subquery->id});
    slot->slot = subquery->id;
    return slot;
}

static const Expr *number_in_expression(Compiler *compiler, const Expr *expr, void *planner) {
    return expr_rewrite_bottom_up(compiler, expr, number_subquery, planner);
}

static const Plan *number_subqueries(Compiler *compiler, const Plan *plan, void *planner) {
    return plan_map_expressions(compiler,
                                plan_map_children(compiler, plan, number_subqueries, planner),
                                number_in_expression, planner);
}

static const Physical *choose_operator(QueryPlan *query, const Plan *plan, bool is_root);

static const Physical *plan_limited(QueryPlan *query, const Plan *limit, bool is_root) {
    const Limit rows = limit->limit.rows;
    const Plan *below = plan_child(limit, 0);
    const Plan *sort = below->kind == PLAN_PROJECT ? plan_child(below, 0) : below;
    if (sort->kind == PLAN_SORT && limit_end(rows) < query->compiler->settings->top_n_threshold) {
        Physical top = {.kind = PHYSICAL_TOP_N,
                        .logical = limit,
                        .sort = {.orders = sort->sort.orders, .rows = rows}};
        const Physical *node =
            physical_over(query, top, choose_operator(query, plan_child(sort, 0), false));
        if (sort == below) return node;
        return physical_over(query,
                             (Physical){.kind = PHYSICAL_PROJECT,
                                        .logical = limit,
                                        .projections = below->projections},
                             node);
    }
    const Physical *input = choose_operator(query, below, false);
    Physical node = {.kind = PHYSICAL_LIMIT,
                     .logical = limit,
                     .limit = {LIMIT_LOCAL, {.count = limit_end(rows)}}};
    if (!is_root && rows.count != NO_LIMIT) input = physical_over(query, node, input);
    node.limit.scope = is_root ? LIMIT_COLLECT : LIMIT_GLOBAL;
    node.limit.rows = rows;
    return physical_over(query, node, input);
}

static const Physical *choose_operator(QueryPlan *query, const Plan *plan, bool is_root) {
    Compiler *compiler = query->compiler;
    compiler_check_depth(compiler);
    if (plan->kind == PLAN_LIMIT) return plan_limited(query, plan, is_root);
    Physical node = {.output = plan->output, .logical = plan};
    FOR_EACH(child, plan->children)
        LIST_PUSH(compiler, &node.children, choose_operator(query, child, false));
    switch (plan->kind) {
    case PLAN_SCAN: return plan_scan(query, plan);
    case PLAN_AGGREGATE: return plan_aggregation(query, plan, physical_child(&node, 0));
    case PLAN_RANGE:
        node.kind = PHYSICAL_RANGE;
        node.range = plan->range;
        break;
    case PLAN_VALUES:
    case PLAN_ONE_ROW:
        node.kind = PHYSICAL_VALUES;
        node.values.cells = plan->values.cells;
        node.values.rows = (size_t)plan_max_rows(plan);
        break;
    case PLAN_PROJECT:
        node.kind = PHYSICAL_PROJECT;
        node.projections = plan->projections;
        break;
    case PLAN_FILTER:
        node.kind = PHYSICAL_FILTER;
        node.condition = plan->condition;
        break;
    case PLAN_JOIN:
        node.kind = PHYSICAL_JOIN;
        node.join = select_join(compiler, plan);
        break;
    case PLAN_SORT:
        node.kind = PHYSICAL_SORT;
        node.sort.orders = plan->sort.orders;
        node.sort.global = true;
        break;
    case PLAN_UNION: node.kind = PHYSICAL_UNION; break;
    case PLAN_HINTED:
    case PLAN_REPARTITION:
    case PLAN_WINDOW:
    case PLAN_EXPAND:
    case PLAN_GENERATE: compiler_unsupported(compiler, plan->position, "this operator");
    case PLAN_MATERIALIZED: return physical_finish(query, plan->materialized.handle);
    case PLAN_LIMIT:
    case UNRESOLVED_PLAN_KINDS: UNREACHABLE();
    }
    return physical_finish(query, &node);
}

static const Physical *plan_whole(Planner *planner, const Plan *plan, bool is_root) {
    QueryPlan *query = &planner->query;
    Compiler *compiler = query->compiler;
    const Physical *root = ensure_requirements(
        query, choose_operator(query, number_subqueries(compiler, plan, planner), is_root));
    if (compiler->settings->fuse_exchanges) fuse_exchanges(root);
    if (compiler->settings->join_filters) place_join_filters(compiler, root);
    return root;
}

QueryPlan planner_plan(Compiler *compiler, const Plan *plan) {
    Planner planner = {.query.compiler = compiler};
    planner.query.root = plan_whole(&planner, plan, true);
    return planner.query;
}
