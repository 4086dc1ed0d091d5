/* planner/aggregation.c: plans an aggregation as a partial and a final phase over primitive
 * aggregates. With DISTINCT, one more such pair first makes the arguments unique. */
#include "expr/attribute_map.h"
#include "function/registry.h"
#include "planner/passes.h"

/* Replaces each primitive with the attribute of an alias in a list. Equal ones share a state. */
static const Expr *share_primitives(Compiler *compiler, const Expr *expr, void *context) {
    ExprList *primitives = context;
    if (expr->kind != EXPR_AGGREGATE)
        return expr_map_children(compiler, expr, share_primitives, context);
    FOR_EACH(known, *primitives) {
        if (expr_equal(expr_unalias(known), expr)) return expr_to_attribute(compiler, known);
    }
    const Function *function = expr->call.function;
    const Expr *alias =
        expr_alias(compiler, expr, function->shown != NULL ? function->shown : function->name);
    LIST_PUSH(compiler, primitives, alias);
    return expr_to_attribute(compiler, alias);
}

static const Expr *merging(Compiler *compiler, const Expr *primitive, void *context) {
    (void)context;
    const char *merge = expr_unalias(primitive)->call.function->aggregator->merge;
    return expr_alias_as(
        compiler,
        function_call(compiler, merge, EXPR_LIST(compiler, expr_to_attribute(compiler, primitive))),
        primitive);
}

static const Physical *add_phase(QueryPlan *query, const Plan *logical, Aggregation aggregation,
                                 const Physical *input) {
    Compiler *compiler = query->compiler;
    if (aggregation.phase != PHASE_FINAL) {
        aggregation.results = expr_list_concat(
            compiler, aggregation.keys, expr_to_attributes(compiler, aggregation.primitives));
    }
    FOR_EACH(primitive, aggregation.primitives) {
        aggregation.is_sorted |=
            type_width(primitive->type) == WIDTH_STRING && !compiler->settings->hash_all_aggregates;
    }
    return physical_over(
        query,
        (Physical){.kind = PHYSICAL_AGGREGATE, .logical = logical, .aggregation = aggregation},
        input);
}

typedef struct {
    ExprList written;    /* The arguments that every DISTINCT function has. */
    ExprList attributes; /* What stands for each. */
    ExprList computed;   /* Aliases for those that are no attributes. */
} DistinctArguments;

static const Expr *over_distinct_attributes(Compiler *compiler, const Expr *call,
                                            DistinctArguments *distinct) {
    if (distinct->written.count == 0) {
        distinct->written = call->children;
        FOR_EACH(argument, call->children) {
            const Expr *named = argument->kind == EXPR_ATTRIBUTE
                                    ? argument
                                    : expr_alias(compiler, argument, "_distinct");
            if (named != argument) LIST_PUSH(compiler, &distinct->computed, named);
            LIST_PUSH(compiler, &distinct->attributes, expr_to_attribute(compiler, named));
        }
    } else if (!expr_lists_equal(distinct->written, call->children)) {
        compiler_unsupported(compiler, call->position,
                             "DISTINCT aggregates over different arguments in one query");
    }
    Expr *plain = expr_copy(compiler, call);
    plain->children = distinct->attributes;
    plain->call.distinct = false;
    return plain;
}

const Physical *plan_aggregation(QueryPlan *query, const Plan *aggregate, const Physical *input) {
    Compiler *compiler = query->compiler;
    const ExprList keys = aggregate->aggregate.keys;
    ExprList results = keys, primitives = {0}, calls = {0}, distinct_primitives = {0},
             distinct_calls = {0};
    DistinctArguments distinct = {0};
    FOR_EACH(alias, aggregate->aggregate.aggregates) {
        const Expr *call = expr_unalias(alias);
        const bool is_distinct =
            call->call.distinct && (call->call.function->flags & FUNCTION_IGNORES_DUPLICATES) == 0;
        LIST_PUSH(compiler, is_distinct ? &distinct_calls : &calls, call);
        if (is_distinct) call = over_distinct_attributes(compiler, call, &distinct);
        if (call->call.function->decompose != NULL)
            call = call->call.function->decompose(compiler, call);
        const Expr *value =
            share_primitives(compiler, call, is_distinct ? &distinct_primitives : &primitives);
        LIST_PUSH(compiler, &results, expr_alias_as(compiler, value, alias));
    }
    if (distinct.computed.count > 0) {
        ExprList projections = expr_list_concat(compiler, input->output, distinct.computed);
        input = physical_over(
            query,
            (Physical){.kind = PHYSICAL_PROJECT, .logical = aggregate, .projections = projections},
            input);
    }
    if (distinct_calls.count > 0) {
        /* An argument that is also a key stands twice, as it does in the hash that Spark places by.
         */
        const ExprList finer = expr_list_concat(compiler, keys, distinct.attributes);
        const ExprList merges = expr_list_map(compiler, primitives, merging, NULL);
        input = add_phase(query, aggregate,
                          (Aggregation){PHASE_PARTIAL, finer, primitives, .calls = calls}, input);
        input = add_phase(query, aggregate,
                          (Aggregation){PHASE_MERGE, finer, merges, .calls = calls}, input);
        primitives = expr_list_concat(compiler, merges, distinct_primitives);
        calls = expr_list_concat(compiler, calls, distinct_calls);
    }
    input = add_phase(query, aggregate,
                      (Aggregation){PHASE_PARTIAL, keys, primitives, .calls = calls}, input);
    return add_phase(query, aggregate,
                     (Aggregation){PHASE_FINAL, keys,
                                   expr_list_map(compiler, primitives, merging, NULL), results,
                                   .calls = calls},
                     input);
}
