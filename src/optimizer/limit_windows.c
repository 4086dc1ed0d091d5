/* optimizer/limit_windows.c: where only the first rows of a window's partitions are wanted, and no
 * function looks ahead, the other rows are dropped before they are sorted. */
#include "function/window.h"
#include "optimizer/rules.h"

static const Expr *call_of(const Expr *alias) { return expr_child(expr_unalias(alias), 0); }

static bool is_kind(const Expr *call, WindowKind kind) {
    return window_function_of(call) != NULL && window_function_of(call)->kind == kind;
}

static bool is_rank(const Expr *call) {
    return is_kind(call, WINDOW_ROW_NUMBER) || is_kind(call, WINDOW_RANK) ||
           is_kind(call, WINDOW_DENSE_RANK);
}

static bool only_looks_back(const Expr *alias) {
    const Frame frame = expr_unalias(alias)->window.frame;
    const Expr *call = call_of(alias);
    if (call->kind != EXPR_AGGREGATE && !is_kind(call, WINDOW_NTH_VALUE)) return is_rank(call);
    return !frame.is_range && frame.start.kind == BOUND_UNBOUNDED &&
           frame.end.kind == BOUND_CURRENT_ROW;
}

static const Plan *over_first_rows(Compiler *compiler, const Plan *window, int64_t count) {
    const Plan *sorted = plan_sort(compiler, window->window.order_by, plan_child(window, 0));
    return plan_with_child(compiler, window, 0,
                           plan_limit(compiler, (Limit){.count = count}, sorted));
}

const Plan *rule_limit_window_input(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_LIMIT) return plan;
    const Plan *below = plan_child(plan, 0);
    const Plan *window = below->kind == PLAN_PROJECT ? plan_child(below, 0) : below;
    const int64_t count = limit_end(plan->limit.rows);
    if (window->kind != PLAN_WINDOW || window->window.partition_by.count > 0 ||
        window->window.order_by.count == 0 || count >= compiler->settings->top_n_threshold ||
        plan_max_rows(window) <= count)
        return plan;
    FOR_EACH(alias, window->window.functions) {
        if (!is_rank(call_of(alias))) return plan;
    }
    const Plan *limited = over_first_rows(compiler, window, count);
    return plan_with_child(compiler, plan, 0,
                           below == window ? limited
                                           : plan_with_child(compiler, below, 0, limited));
}

/* The greatest value that the conjuncts allow a rank, or NO_LIMIT. */
static int64_t upper_bound(ExprList conjuncts, const Expr *rank) {
    int64_t bound = NO_LIMIT;
    FOR_EACH(conjunct, conjuncts) {
        if (conjunct->kind != EXPR_COMPARE) continue;
        const bool flipped = expr_child(conjunct, 0)->kind == EXPR_LITERAL;
        const Expr *literal = expr_child(conjunct, !flipped);
        if (!expr_equal(expr_child(conjunct, flipped), rank) || literal->kind != EXPR_LITERAL ||
            literal->literal.is_null)
            continue;
        const Comparison comparison =
            flipped ? comparison_flipped(conjunct->comparison) : conjunct->comparison;
        if (comparison == COMPARE_EQUAL || comparison == COMPARE_LESS_OR_EQUAL ||
            comparison == COMPARE_LESS)
            bound = MIN(bound, (int64_t)literal->literal.integer - (comparison == COMPARE_LESS));
    }
    return bound;
}

const Plan *rule_limit_window_groups(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_FILTER || plan_child(plan, 0)->kind != PLAN_WINDOW) return plan;
    Plan window = *plan_child(plan, 0);
    const ExprList conjuncts = expr_conjuncts(compiler, plan->condition);
    int64_t limit = NO_LIMIT;
    const Expr *chosen = NULL;
    bool counts_rows = false; /* row_number is preferred, as the cheapest. */
    FOR_EACH(alias, window.window.functions) {
        if (!only_looks_back(alias)) return plan;
        const Expr *call = call_of(alias);
        if (!is_rank(call)) continue;
        const int64_t bound = upper_bound(conjuncts, expr_to_attribute(compiler, alias));
        const bool is_row_number = is_kind(call, WINDOW_ROW_NUMBER);
        if (bound == NO_LIMIT || (is_row_number == counts_rows ? bound >= limit : counts_rows))
            continue;
        limit = bound;
        chosen = call;
        counts_rows = is_row_number;
    }
    const Settings *settings = compiler->settings;
    if (settings->window_group_limit_threshold < 0 || window.window.order_by.count == 0 ||
        limit > settings->window_group_limit_threshold || plan_max_rows(&window) <= limit)
        return plan;
    if (limit <= 0) return plan_values(compiler, plan->output, (ExprList){0}, 0);
    if (counts_rows && window.window.partition_by.count == 0 && limit < settings->top_n_threshold)
        return plan_with_child(compiler, plan, 0,
                               over_first_rows(compiler, plan_child(plan, 0), limit));
    window.window.group_limit = limit;
    window.window.limited_by = chosen;
    return plan_with_child(compiler, plan, 0, plan_finish(compiler, &window));
}
