/* optimizer/avoid_cross_joins.c: Spark's ReorderJoin. Rebuilds a left-deep run of inner joins under
 * a filter, always adding the first remaining input that some conjunct links to those taken. */
#include "optimizer/rules.h"

typedef struct {
    const Plan *plan; /* NULL once it is taken. */
    JoinType type;
} Input;

typedef struct {
    LIST(Input) inputs;
    ExprList conjuncts;
} Run;

static void flatten(Compiler *compiler, const Plan *plan, JoinType type, Run *run) {
    compiler_check_depth(compiler);
    if (plan->kind != PLAN_JOIN || !join_is_inner(plan->join.type) || join_is_hinted(plan) ||
        (plan->join.condition != NULL && !expr_is_deterministic(plan->join.condition))) {
        LIST_PUSH(compiler, &run->inputs, (Input){plan, type});
        return;
    }
    flatten(compiler, plan_child(plan, 0), plan->join.type, run);
    LIST_PUSH(compiler, &run->inputs, (Input){plan_child(plan, 1), plan->join.type});
    run->conjuncts =
        expr_list_concat(compiler, run->conjuncts, expr_conjuncts(compiler, plan->join.condition));
}

static bool links(Compiler *compiler, const Expr *conjunct, const AttributeMap *taken,
                  const AttributeMap *candidate) {
    if (!expr_reads_any(conjunct, candidate) || !expr_reads_any(conjunct, taken)) return false;
    ExprList read = expr_references(compiler, conjunct);
    FOR_EACH(attribute, read) {
        if (!attribute_map_has(taken, attribute) && !attribute_map_has(candidate, attribute))
            return false;
    }
    return true;
}

static size_t choose_next(Compiler *compiler, const Run *run, const AttributeMap *taken) {
    size_t first = 0;
    FOR_EACH(input, run->inputs) {
        if (input.plan == NULL) continue;
        if (first == 0) first = input_index;
        AttributeMap candidate = attribute_map_of(compiler, input.plan->output);
        FOR_EACH(conjunct, run->conjuncts) {
            if (links(compiler, conjunct, taken, &candidate)) return input_index;
        }
    }
    return first;
}

const Plan *rule_avoid_cross_joins(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_FILTER || !expr_is_deterministic(plan->condition)) return plan;
    Run run = {0};
    flatten(compiler, plan_child(plan, 0), JOIN_INNER, &run);
    if (run.inputs.count < 3) return plan;
    run.conjuncts =
        expr_list_concat(compiler, run.conjuncts, expr_conjuncts(compiler, plan->condition));

    const Plan *joined = NULL;
    AttributeMap taken = {0};
    bool reordered = false;
    for (size_t step = 0; step < run.inputs.count; step++) {
        size_t next = step == 0 ? 0 : choose_next(compiler, &run, &taken);
        reordered |= next != step;
        Input input = run.inputs.items[next];
        run.inputs.items[next].plan = NULL;
        FOR_EACH(attribute, input.plan->output)
            attribute_map_put(compiler, &taken, attribute, attribute);
        if (step == 0) {
            joined = input.plan;
            continue;
        }
        ExprList here = {0}, later = {0};
        FOR_EACH(conjunct, run.conjuncts) {
            bool is_ready = expr_reads_only(conjunct, &taken) && !has_pending_subquery(conjunct);
            LIST_PUSH(compiler, is_ready ? &here : &later, conjunct);
        }
        run.conjuncts = later;
        joined = plan_join(compiler, input.type, joined, input.plan, expr_and(compiler, here));
    }
    return reordered
               ? plan_project(compiler, plan->output, plan_filter(compiler, run.conjuncts, joined))
               : plan;
}
