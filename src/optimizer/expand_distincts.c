/* optimizer/expand_distincts.c: DISTINCT aggregates over several lists of arguments. Each row is
 * copied once for each list, with the other lists null and the list's number in `gid`, and once
 * more, as number 0, for the plain aggregates. One grouping then makes every list unique and
 * computes the plain aggregates, and a second one has each function pick its own rows. */
#include "function/registry.h"
#include "optimizer/rules.h"

typedef LIST(ExprList) ArgumentLists;

typedef struct {
    ExprList values, attributes; /* The arguments, and the columns that hold them. */
} Columns;

static bool is_distinct(const Expr *alias) { return expr_unalias(alias)->call.distinct; }

/* A constant may be a parameter, which has to stay in the call. */
static bool is_expanded(const Expr *call, size_t index) {
    return expr_child(call, index)->kind != EXPR_LITERAL || (index == 0 && call->call.distinct);
}

static size_t list_number(Compiler *compiler, ArgumentLists *lists, const Expr *call) {
    FOR_EACH(list, *lists) {
        if (list.items == call->children.items || expr_lists_equal(list, call->children))
            return list_index + 1;
    }
    LIST_PUSH(compiler, lists, call->children);
    return lists->count;
}

/* Unlike expr_list_find, this finds a non-deterministic expression too. */
static ptrdiff_t find_argument(ExprList list, const Expr *argument) {
    FOR_EACH(item, list) {
        if (item == argument || expr_equal(item, argument)) return (ptrdiff_t)item_index;
    }
    return -1;
}

static Expr *over_columns(Compiler *compiler, const Expr *call, Columns *columns) {
    Expr *copy = expr_copy(compiler, call);
    copy->call.distinct = false;
    copy->children = (ExprList){0};
    FOR_EACH(argument, call->children) {
        if (is_expanded(call, argument_index)) {
            if (find_argument(columns->values, argument) < 0) {
                LIST_PUSH(compiler, &columns->values, argument);
                LIST_PUSH(compiler, &columns->attributes,
                          expr_new_attribute(compiler, "_argument", argument->type, true));
            }
            argument = columns->attributes.items[find_argument(columns->values, argument)];
        }
        LIST_PUSH(compiler, &copy->children, argument);
    }
    return copy;
}

static const Expr *only_for(Compiler *compiler, const Expr *value, const Expr *gid, size_t number) {
    const Expr *is_own = expr_compare(compiler, COMPARE_EQUAL, gid,
                                      expr_integer(compiler, TYPE_INT, (int64_t)number));
    return expr_node(compiler, EXPR_CASE, EXPR_LIST(compiler, is_own, value));
}

static void push_cells(Compiler *compiler, ExprList *cells, ExprList values, ExprList kept) {
    FOR_EACH(value, values) {
        LIST_PUSH(compiler, cells,
                  find_argument(kept, value) >= 0 ? value : expr_null(compiler, value->type));
    }
}

const Plan *rule_expand_distincts(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_AGGREGATE) return plan;
    ArgumentLists lists = {0};
    FOR_EACH(alias, plan->aggregate.aggregates) {
        if (is_distinct(alias)) list_number(compiler, &lists, expr_unalias(alias));
    }
    if (lists.count < 2) return plan;

    const ExprList keys = plan->aggregate.keys;
    const Expr *gid = expr_new_attribute(compiler, "gid", type_of(TYPE_INT), false);
    Columns distinct = {0}, plain = {0};
    ExprList first = {0}, second = {0}, results = keys;
    FOR_EACH(alias, plan->aggregate.aggregates) {
        const Expr *call = expr_unalias(alias);
        Expr *copy = over_columns(compiler, call, is_distinct(alias) ? &distinct : &plain);
        if (is_distinct(alias)) {
            copy->children.items[0] =
                only_for(compiler, expr_child(copy, 0), gid, list_number(compiler, &lists, call));
            LIST_PUSH(compiler, &second, expr_alias_as(compiler, copy, alias));
            LIST_PUSH(compiler, &results, expr_to_attribute(compiler, alias));
            continue;
        }
        const Expr *computed = expr_alias(compiler, copy, alias->attribute.name);
        const Expr *own = only_for(compiler, expr_to_attribute(compiler, computed), gid, 0);
        const Expr *picked =
            expr_alias(compiler, function_call(compiler, "max", EXPR_LIST(compiler, own)),
                       alias->attribute.name);
        LIST_PUSH(compiler, &first, computed);
        LIST_PUSH(compiler, &second, picked);
        LIST_PUSH(compiler, &results,
                  expr_alias_as(compiler, or_result_of_no_rows(compiler, picked, alias), alias));
    }

    ExprList cells = {0};
    for (size_t number = first.count == 0; number <= lists.count; number++) {
        cells = expr_list_concat(compiler, cells, keys);
        push_cells(compiler, &cells, distinct.values,
                   number == 0 ? (ExprList){0} : lists.items[number - 1]);
        LIST_PUSH(compiler, &cells, expr_integer(compiler, TYPE_INT, (int64_t)number));
        push_cells(compiler, &cells, plain.values, number == 0 ? plain.values : (ExprList){0});
    }
    ExprList finer = expr_list_concat(compiler, keys, distinct.attributes);
    LIST_PUSH(compiler, &finer, gid);
    const Plan expand = {.kind = PLAN_EXPAND,
                         .output = expr_list_concat(compiler, finer, plain.attributes),
                         .expand = {cells, lists.count + (first.count > 0)}};
    const Plan *unique =
        plan_aggregate(compiler, finer, first, plan_over(compiler, expand, plan_child(plan, 0)));
    return plan_project(compiler, results, plan_aggregate(compiler, keys, second, unique));
}
