#include "logical/join_keys.h"

#include "expr/attribute_map.h"
#include "function/registry.h"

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

static bool tests_null(const Expr *test, const Expr *value) {
    return test->kind == EXPR_IS_NULL && expr_equal(expr_child(test, 0), value);
}

/* The `a = b` in `a = b OR isnull(a = b)`, or NULL. */
static const Expr *null_aware_equality(const Plan *join) {
    const Expr *condition = join->join.condition;
    if (join->join.type != JOIN_LEFT_ANTI || condition == NULL || condition->kind != EXPR_OR ||
        condition->children.count != 2)
        return NULL;
    const Expr *equality = expr_child(condition, 0), *test = expr_child(condition, 1);
    bool matches = equality->kind == EXPR_COMPARE && equality->comparison == COMPARE_EQUAL &&
                   tests_null(test, equality);
    return matches ? equality : NULL;
}

/* Makes `a <=> b` of `a = b OR a IS NULL AND b IS NULL`, in any order. */
static const Expr *as_null_safe(Compiler *compiler, const Expr *conjunct) {
    if (conjunct->kind != EXPR_OR || conjunct->children.count != 2) return conjunct;
    const bool swapped = expr_child(conjunct, 0)->kind == EXPR_AND;
    const Expr *equality = expr_child(conjunct, swapped), *nulls = expr_child(conjunct, !swapped);
    if (equality->kind != EXPR_COMPARE || equality->comparison != COMPARE_EQUAL ||
        nulls->kind != EXPR_AND || nulls->children.count != 2)
        return conjunct;
    const Expr *left = expr_child(equality, 0), *right = expr_child(equality, 1);
    for (size_t first = 0; first < 2; first++) {
        if (tests_null(expr_child(nulls, first), left) &&
            tests_null(expr_child(nulls, !first), right))
            return expr_compare(compiler, COMPARE_NULL_SAFE_EQUAL, left, right);
    }
    return conjunct;
}

/* Spark unifies the zeros and NaNs of a floating key, so no partitioning or ordering of the bare
 * column serves for it. Hashes and comparisons here do that by themselves. */
static const Expr *as_key(Compiler *compiler, const Expr *operand) {
    if (!type_is_floating(operand->type)) return operand;
    return function_call(compiler, "positive", EXPR_LIST(compiler, operand));
}

JoinKeys join_keys_of(Compiler *compiler, const Plan *join) {
    AttributeMap sides[2];
    for (size_t side = 0; side < 2; side++)
        sides[side] = attribute_map_of(compiler, plan_child(join, side)->output);
    const Expr *operands[2], *not_in = null_aware_equality(join);
    JoinKeys found = {.null_aware = compiler->settings->null_aware_anti_join && not_in != NULL &&
                                    split_operands(not_in, sides, operands)};
    ExprList conjuncts = expr_conjuncts(compiler, found.null_aware ? not_in : join->join.condition),
             rest = {0};
    FOR_EACH(written, conjuncts) {
        const Expr *conjunct = as_null_safe(compiler, written);
        if (!split_operands(conjunct, sides, operands) ||
            (conjunct->comparison != COMPARE_EQUAL &&
             conjunct->comparison != COMPARE_NULL_SAFE_EQUAL)) {
            LIST_PUSH(compiler, &rest, written);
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
            LIST_PUSH(compiler, &found.keys[side], as_key(compiler, key));
        }
    }
    found.residual = expr_and(compiler, rest);
    return found;
}
