#include "logical/join_keys.h"

#include "expr/attribute_map.h"

static bool belongs_to(const Expr *expr, const AttributeMap *side) {
    return expr_reads_any(expr, side) && expr_reads_only(expr, side);
}

/* Whether a comparison has one operand from each side, which it then puts in order. */
static bool split_operands(const Expr *comparison, const AttributeMap *sides,
                           const Expr **operands) {
    if (comparison->kind != EXPR_COMPARE || !expr_is_deterministic(comparison)) return false;
    bool swapped = belongs_to(expr_child(comparison, 0), &sides[1]);
    operands[0] = expr_child(comparison, swapped);
    operands[1] = expr_child(comparison, !swapped);
    return belongs_to(operands[0], &sides[0]) && belongs_to(operands[1], &sides[1]);
}

/* The `a = b` in `a = b OR isnull(a = b)`, or NULL. */
static const Expr *null_aware_equality(const Plan *join) {
    const Expr *condition = join->join.condition;
    if (join->join.type != JOIN_LEFT_ANTI || condition == NULL || condition->kind != EXPR_OR ||
        condition->children.count != 2)
        return NULL;
    const Expr *equality = expr_child(condition, 0), *test = expr_child(condition, 1);
    bool matches = equality->kind == EXPR_COMPARE && equality->comparison == COMPARE_EQUAL &&
                   test->kind == EXPR_IS_NULL && expr_equal(expr_child(test, 0), equality);
    return matches ? equality : NULL;
}

JoinKeys join_keys_of(Compiler *compiler, const Plan *join) {
    AttributeMap sides[2];
    for (size_t side = 0; side < 2; side++)
        sides[side] = attribute_map_of(compiler, plan_child(join, side)->output);
    const Expr *operands[2], *not_in = null_aware_equality(join);
    JoinKeys found = {.null_aware = not_in != NULL && split_operands(not_in, sides, operands)};
    ExprList conjuncts = expr_conjuncts(compiler, found.null_aware ? not_in : join->join.condition),
             rest = {0};
    FOR_EACH(conjunct, conjuncts) {
        if (!split_operands(conjunct, sides, operands) ||
            (conjunct->comparison != COMPARE_EQUAL &&
             conjunct->comparison != COMPARE_NULL_SAFE_EQUAL)) {
            LIST_PUSH(compiler, &rest, conjunct);
            continue;
        }
        for (size_t side = 0; side < 2; side++) {
            const Expr *key = operands[side];
            if (conjunct->comparison == COMPARE_NULL_SAFE_EQUAL) {
                const Expr *zero = expr_literal(compiler, key->type, (Value){0});
                LIST_PUSH(compiler, &found.keys[side],
                          expr_node(compiler, EXPR_COALESCE, EXPR_LIST(compiler, key, zero)));
                key = expr_unary(compiler, EXPR_IS_NULL, key);
            }
            LIST_PUSH(compiler, &found.keys[side], key);
        }
    }
    found.residual = expr_and(compiler, rest);
    return found;
}
