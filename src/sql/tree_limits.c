#include "sql/tree_limits.h"

/* CASE x WHEN and LIKE ANY share their subject among branches, so that nesting them multiplies the
 * nodes that a walk visits. No other syntax makes as many nodes from a token as this allows. */
enum { VISITS_PER_TOKEN = 4, SPARE_VISITS = 1000000 };

typedef struct {
    const Parser *parser;
    size_t visits_left;
    size_t plan_depth, expr_depth; /* Both count on through a subquery. */
} Walk;

void parser_check_depth(const Parser *parser, size_t depth, Position position) {
    if (depth <= MAX_TREE_DEPTH) return;
    compiler_fail(parser->compiler, "LIMIT_EXCEEDED", position,
                  "The statement exceeds the limit of %d nested or chained operations. Split it, "
                  "or group a long chain with parentheses.",
                  MAX_TREE_DEPTH);
}

static void visit(Walk *walk, size_t depth, Position position) {
    compiler_check_depth(walk->parser->compiler);
    parser_check_depth(walk->parser, depth, position);
    if (walk->visits_left-- > 0) return;
    compiler_fail(
        walk->parser->compiler, "LIMIT_EXCEEDED", position,
        "The statement exceeds the limit of %d nodes that come from repeating the subject "
        "of a CASE or LIKE for each branch. Compute that subject in a subquery.",
        SPARE_VISITS);
}

static const Plan *walk_plan(Compiler *compiler, const Plan *plan, void *context);

static const Expr *walk_expr(Compiler *compiler, const Expr *expr, void *context) {
    Walk *walk = context;
    visit(walk, ++walk->expr_depth, expr->position);
    FOR_EACH(child, expr->children) walk_expr(compiler, child, walk);
    if (expr->kind == EXPR_SUBQUERY) walk_plan(compiler, expr->subquery.plan, walk);
    walk->expr_depth--;
    return expr;
}

static const Plan *walk_plan(Compiler *compiler, const Plan *plan, void *context) {
    Walk *walk = context;
    visit(walk, ++walk->plan_depth, plan->position);
    FOR_EACH(child, plan->children) walk_plan(compiler, child, walk);
    plan_map_expressions(compiler, plan, walk_expr, walk);
    walk->plan_depth--;
    return plan;
}

void parser_check_tree(const Parser *parser, const Plan *plan) {
    Walk walk = {parser, .visits_left = SPARE_VISITS + VISITS_PER_TOKEN * parser->token_count};
    walk_plan(parser->compiler, plan, &walk);
}
