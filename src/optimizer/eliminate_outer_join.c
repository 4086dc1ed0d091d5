/* optimizer/eliminate_outer_join.c: an outer join need not make up null rows for a side whose
 * nulls the filter above it rejects. */
#include "expr/evaluator.h"
#include "optimizer/rules.h"

static void add_required(Compiler *compiler, const Expr *expr, ExprList *attributes) {
    if (expr->kind == EXPR_ATTRIBUTE) expr_list_add_unique(compiler, attributes, expr);
    if (!expr_propagates_null(expr)) return;
    FOR_EACH(child, expr->children) add_required(compiler, child, attributes);
}

void add_null_rejected(Compiler *compiler, const Expr *conjunct, ExprList *attributes) {
    bool tests_first_child = conjunct->kind == EXPR_IS_NOT_NULL;
    add_required(compiler, tests_first_child ? expr_child(conjunct, 0) : conjunct, attributes);
}

static const Expr *with_nulls(Compiler *compiler, const Expr *expr, void *context) {
    if (expr->kind == EXPR_ATTRIBUTE) return expr_null(compiler, expr->type);
    const Expr *mapped = expr_map_children(compiler, expr, with_nulls, context);
    if (mapped == expr) return expr;
    Expr *copy = expr_copy(compiler, mapped);
    copy->nullable = true;
    return copy;
}

static bool fails_for_nulls(Compiler *compiler, const Expr *conjunct) {
    const Expr *constant = with_nulls(compiler, conjunct, NULL);
    Value value;
    return expr_is_foldable(constant) && expr_fold(compiler, constant, &value) == STATUS_OK &&
           (value.is_null || value.integer == 0);
}

static bool rejects_nulls_of(Compiler *compiler, const Expr *condition, const AttributeMap *side) {
    const ExprList conjuncts = expr_conjuncts(compiler, condition);
    FOR_EACH(conjunct, conjuncts) {
        ExprList rejected = {0};
        add_null_rejected(compiler, conjunct, &rejected);
        FOR_EACH(attribute, rejected) {
            if (attribute_map_has(side, attribute)) return true;
        }
        if (expr_reads_only(conjunct, side) && fails_for_nulls(compiler, conjunct)) return true;
    }
    return false;
}

const Plan *rule_eliminate_outer_join(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_FILTER || plan_child(plan, 0)->kind != PLAN_JOIN) return plan;
    Plan join = *plan_child(plan, 0);
    const JoinType type = join.join.type;
    if (type != JOIN_LEFT_OUTER && type != JOIN_RIGHT_OUTER && type != JOIN_FULL_OUTER) return plan;
    bool keeps[2];
    for (size_t side = 0; side < 2; side++) {
        AttributeMap other = attribute_map_of(compiler, plan_child(&join, !side)->output);
        keeps[side] = join_keeps_unmatched(type, side) &&
                      !rejects_nulls_of(compiler, plan->condition, &other);
    }
    join.join.type = keeps[0] ? (keeps[1] ? JOIN_FULL_OUTER : JOIN_LEFT_OUTER)
                              : (keeps[1] ? JOIN_RIGHT_OUTER : JOIN_INNER);
    return join.join.type == type
               ? plan
               : plan_with_child(compiler, plan, 0, plan_finish(compiler, &join));
}
