/* sql/node.c: makes nodes as they are before analysis. */
#include "sql/grammar.h"

Expr *node_expr(const Parser *parser, Position position, ExprKind kind, ExprList children) {
    Expr *expr = NEW(parser->compiler, Expr);
    expr->kind = kind;
    expr->position = position;
    expr->children = children;
    return expr;
}

Expr *node_call(const Parser *parser, Position position, const char *name, ExprList arguments) {
    Expr *call = node_expr(parser, position, EXPR_UNRESOLVED_CALL, arguments);
    call->unresolved.name = name;
    return call;
}

Expr *node_compare(const Parser *parser, Position position, Comparison comparison, const Expr *left,
                   const Expr *right) {
    Expr *compare =
        node_expr(parser, position, EXPR_COMPARE, EXPR_LIST(parser->compiler, left, right));
    compare->comparison = comparison;
    return compare;
}

const Expr *node_name(const Parser *parser, Position position, Name name) {
    Expr *node = node_expr(parser, position, EXPR_NAME, (ExprList){0});
    LIST_PUSH(parser->compiler, &node->parts, name);
    return node;
}

const Expr *node_not(const Parser *parser, Position position, const Expr *child) {
    return node_expr(parser, position, EXPR_NOT, EXPR_LIST(parser->compiler, child));
}

Plan *node_plan(const Parser *parser, Position position, PlanKind kind,
                const Plan *optional_child) {
    Plan *plan = NEW(parser->compiler, Plan);
    plan->kind = kind;
    plan->position = position;
    if (optional_child != NULL) LIST_PUSH(parser->compiler, &plan->children, optional_child);
    return plan;
}

Plan *node_command(const Parser *parser, Position position, CommandKind kind,
                   const Plan *optional_child) {
    Plan *plan = node_plan(parser, position, PLAN_COMMAND, optional_child);
    plan->command.kind = kind;
    return plan;
}
