/* analyzer/select.c: turns a query block, with the ORDER BY above it, into
 *     Project(Sort(distinct(Project(Filter(Aggregate(Project(input)))))))
 * of which it keeps only the nodes that the block needs. */
#include "analyzer/scope.h"
#include "expr/expr_text.h"

typedef struct {
    Compiler *compiler;
    ExprList items;      /* Named, and in terms of the input. */
    ExprList groups;     /* In terms of the input. */
    ExprList keys;       /* The attribute that stands for each of `groups`. */
    ExprList aggregates; /* Aliases of the distinct aggregate calls. */
    ExprList sort_only;  /* Named: what ORDER BY needs besides the items. */
    bool is_aggregate, is_distinct;
    const char *ungrouped_error;
} Block;

static const Expr *name_item(Compiler *compiler, const Expr *item) {
    if (item->kind == EXPR_ATTRIBUTE && item->label == NULL) return item;
    const Expr *shown = item; /* A cast of a column keeps the column's name. */
    if (item->kind == EXPR_CAST && expr_child(item, 0)->kind == EXPR_ATTRIBUTE)
        shown = expr_child(item, 0);
    return expr_alias(compiler, item, expr_text(compiler, shown, STYLE_COLUMN_NAME));
}

static ExprList resolve_items(Scope scope, ExprList written) {
    Compiler *compiler = scope.context->analyzer->compiler;
    ExprList items = {0};
    FOR_EACH(item, written) {
        if (item->kind == EXPR_STAR) {
            items = expr_list_concat(compiler, items, expand_star(&scope, item));
        } else if (item->kind == EXPR_ALIAS) {
            const Expr *alias = expr_alias(
                compiler, resolve_expression(&scope, expr_child(item, 0)), item->attribute.name);
            LIST_PUSH(compiler, &items, alias);
            LIST_PUSH(compiler, &scope.items, alias);
        } else {
            LIST_PUSH(compiler, &items, name_item(compiler, resolve_expression(&scope, item)));
        }
    }
    return items;
}

/* The item that a bare int literal numbers, or NULL for any other expression. */
static const Expr *item_at_ordinal(Compiler *compiler, ExprList items, const Expr *expr,
                                   const char *range_error) {
    if (expr->kind != EXPR_LITERAL || expr->type.id != TYPE_INT || expr->literal.is_null)
        return NULL;
    int ordinal = (int)expr->literal.integer;
    if (ordinal < 1 || (size_t)ordinal > items.count) {
        compiler_fail(compiler, range_error, expr->position,
                      "Position %d is not in the select list, which has %zu columns.", ordinal,
                      items.count);
    }
    return items.items[ordinal - 1];
}

static bool has_aggregate(const Expr *expr) { return expr_contains_kind(expr, EXPR_AGGREGATE); }

static bool any_has_aggregate(ExprList list) {
    FOR_EACH(item, list) {
        if (has_aggregate(item)) return true;
    }
    return false;
}

static void resolve_groups(Block *block, const Scope *scope, const Plan *select) {
    Compiler *compiler = block->compiler;
    const Expr *all = select->select.group_by_all
                          ? find_column(compiler, scope->input->columns,
                                        (NameList){&(Name){"all"}, 1}, select->position)
                          : NULL;
    if (all != NULL)
        LIST_PUSH(compiler, &block->groups, all); /* A column of that name comes first. */
    FOR_EACH(item, block->items) {
        if (select->select.group_by_all && all == NULL && !has_aggregate(item)) {
            expr_list_add_unique(compiler, &block->groups, expr_unalias(item));
        }
    }
    FOR_EACH(written, select->select.group_by) {
        const Expr *item =
            item_at_ordinal(compiler, block->items, written, "GROUP_BY_POS_OUT_OF_RANGE");
        const Expr *group = item != NULL ? expr_unalias(item) : resolve_expression(scope, written);
        if (has_aggregate(group)) {
            compiler_fail(compiler, item != NULL ? "GROUP_BY_POS_AGGREGATE" : "GROUP_BY_AGGREGATE",
                          written->position, "An aggregate function is not allowed in GROUP BY.");
        }
        expr_list_add_unique(compiler, &block->groups, group);
    }
}

/* Restates an expression over the input in terms of the aggregation's output. */
static const Expr *above_aggregate(Compiler *compiler, const Expr *expr, void *context) {
    Block *block = context;
    if (expr->kind == EXPR_LITERAL || expr->kind == EXPR_OUTER) return expr;
    ptrdiff_t group = expr_list_find(block->groups, expr);
    if (group >= 0) return expr->kind == EXPR_ATTRIBUTE ? expr : block->keys.items[group];
    if (expr->kind == EXPR_AGGREGATE) {
        FOR_EACH(known, block->aggregates) {
            if (expr_equal(expr_unalias(known), expr)) return expr_to_attribute(compiler, known);
        }
        const Expr *alias =
            expr_alias(compiler, expr, expr_text(compiler, expr, STYLE_COLUMN_NAME));
        LIST_PUSH(compiler, &block->aggregates, alias);
        return expr_to_attribute(compiler, alias);
    }
    if (expr->kind == EXPR_ATTRIBUTE) {
        compiler_fail(
            compiler, block->ungrouped_error, expr->position,
            "The column `%s` is neither grouped nor aggregated. Add it to GROUP BY, or use it "
            "in an aggregate function.",
            expr->attribute.name);
    }

    return expr_map_children(compiler, expr, above_aggregate, block);
}

static const Plan *aggregate_block(Block *block, const Expr *having, const Plan *input) {
    Compiler *compiler = block->compiler;
    ExprList computed = {0};
    FOR_EACH(group, block->groups) {
        const Expr *key = group->kind == EXPR_ATTRIBUTE
                              ? group
                              : expr_alias(compiler, group, "_groupingexpression");
        if (key != group) LIST_PUSH(compiler, &computed, key);
        LIST_PUSH(compiler, &block->keys, expr_to_attribute(compiler, key));
    }
    block->items = expr_list_map(compiler, block->items, above_aggregate, block);
    block->ungrouped_error = "UNRESOLVED_COLUMN.WITH_SUGGESTION";
    block->sort_only = expr_list_map(compiler, block->sort_only, above_aggregate, block);
    if (having != NULL) having = above_aggregate(compiler, having, block);
    if (computed.count > 0)
        input = plan_project(compiler, expr_list_concat(compiler, input->output, computed), input);
    return plan_filter(compiler, expr_conjuncts(compiler, having),
                       plan_aggregate(compiler, block->keys, block->aggregates, input));
}

static const Expr *find_item(Compiler *compiler, ExprList items, const Expr *expr) {
    FOR_EACH(item, items) {
        if (expr->kind == EXPR_ATTRIBUTE && item->attribute.id == expr->attribute.id) return expr;
    }
    FOR_EACH(item, items) {
        if (expr_equal(expr_unalias(item), expr)) return expr_to_attribute(compiler, item);
    }
    return NULL;
}

/* Restates a sort key in terms of the block's output, to which it adds what is missing. */
static const Expr *above_projection(Compiler *compiler, const Expr *expr, void *context) {
    Block *block = context;
    if (expr->kind == EXPR_LITERAL || expr->kind == EXPR_OUTER) return expr;
    const Expr *found = find_item(compiler, block->items, expr);
    if (found == NULL) found = find_item(compiler, block->sort_only, expr);
    if (found != NULL) return found;
    if (expr->kind != EXPR_ATTRIBUTE && expr->kind != EXPR_AGGREGATE &&
        expr_list_find(block->groups, expr) < 0) {
        return expr_map_children(compiler, expr, above_projection, block);
    }
    if (block->is_distinct || (!block->is_aggregate && has_aggregate(expr))) {
        compiler_fail(compiler,
                      block->is_distinct ? "UNRESOLVED_COLUMN.WITH_SUGGESTION"
                                         : "UNSUPPORTED_EXPR_FOR_OPERATOR",
                      expr->position, "Cannot order by \"%s\" unless it is in the select list.",
                      expr_text(compiler, expr, STYLE_COLUMN_NAME));
    }
    const Expr *named = name_item(compiler, expr);
    LIST_PUSH(compiler, &block->sort_only, named);
    return expr_to_attribute(compiler, named);
}

static bool means_all_columns(const Scope *scope, ExprList orders) {
    Compiler *compiler = scope->context->analyzer->compiler;
    const Expr *key = expr_child(orders.items[0], 0);
    return orders.count == 1 && key->kind == EXPR_NAME && key->parts.count == 1 &&
           names_match(&(Settings){.case_sensitive = false}, key->parts.items[0], "all") &&
           find_column(compiler, scope->items, key->parts, key->position) == NULL;
}

static ExprList resolve_orders(Block *block, const Scope *scope, ExprList written) {
    Compiler *compiler = block->compiler;
    ExprList orders = {0};
    FOR_EACH(order, written) {
        const Expr *key = expr_child(order, 0);
        const Expr *item =
            item_at_ordinal(compiler, block->items, key, "ORDER_BY_POS_OUT_OF_RANGE");
        ExprList keys = block->items;
        if (item != NULL) {
            keys = EXPR_LIST(compiler, item);
        } else if (!means_all_columns(scope, written)) {
            keys = EXPR_LIST(compiler,
                             above_projection(compiler, resolve_expression(scope, key), block));
        }
        FOR_EACH(named, keys) {
            const Expr *value =
                named->kind == EXPR_ALIAS ? expr_to_attribute(compiler, named) : named;
            LIST_PUSH(compiler, &orders,
                      expr_sort_order(compiler, value, order->order.descending,
                                      order->order.nulls_first));
        }
    }
    return orders;
}

static Relation finish_block(const Block *block, ExprList orders, const Plan *plan) {
    Compiler *compiler = block->compiler;
    plan = plan_project(compiler, expr_list_concat(compiler, block->items, block->sort_only), plan);
    if (block->is_distinct) plan = distinct_rows(compiler, plan);
    if (orders.count > 0) plan = plan_sort(compiler, orders, plan);
    Relation result = {.plan = plan, .columns = expr_to_attributes(compiler, block->items)};
    result.plan = relation_plan(compiler, &result);
    return result;
}

Relation resolve_select(const Context *context, const Plan *select, ExprList orders) {
    Compiler *compiler = context->analyzer->compiler;
    Relation input = resolve_relation(context, plan_child(select, 0));
    Scope scope = {.context = context, .input = &input, .clause = CLAUSE_SELECT};
    Block block = {.compiler = compiler, .is_distinct = select->select.distinct};
    scope.items = block.items = resolve_items(scope, select->select.items);

    resolve_groups(&block, &scope, select);
    const Expr *having = select->select.having;
    block.is_aggregate = block.groups.count > 0 || having != NULL || any_has_aggregate(block.items);
    block.ungrouped_error = select->select.group_by_all ? "UNRESOLVED_ALL_IN_GROUP_BY"
                            : block.groups.count > 0    ? "MISSING_AGGREGATION"
                                                        : "MISSING_GROUP_BY";
    AttributeMap grouped = {0};
    if (having != NULL) {
        FOR_EACH(group, block.groups) attribute_map_add_references(compiler, &grouped, group);
        scope.clause = CLAUSE_HAVING;
        scope.grouped = &grouped;
        having = resolve_condition(&scope, having, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN");
    }
    scope.clause = CLAUSE_ORDER;
    orders = resolve_orders(&block, &scope, orders);
    return finish_block(&block, orders,
                        block.is_aggregate ? aggregate_block(&block, having, input.plan)
                                           : input.plan);
}

Relation resolve_sort(const Context *context, const Plan *sort) {
    const Plan *child = plan_child(sort, 0);
    if (child->kind == PLAN_SELECT) return resolve_select(context, child, sort->sort.orders);
    Relation input = resolve_relation(context, child);
    Block block = {.compiler = context->analyzer->compiler, .items = input.columns};
    Scope scope = {
        .context = context, .input = &input, .clause = CLAUSE_ORDER, .items = input.columns};
    return finish_block(&block, resolve_orders(&block, &scope, sort->sort.orders), input.plan);
}
