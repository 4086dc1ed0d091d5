/* optimizer/avoid_cross_joins.c: Spark's ReorderJoin. Rebuilds a left-deep run of inner joins with
 * its filters, always adding the first remaining input that some conjunct links to those taken. */
#include "optimizer/rules.h"

typedef struct {
    const Plan *plan; /* NULL once it is taken. */
    JoinType type;
} Input;

typedef struct {
    LIST(Input) inputs;
    ExprList conjuncts;
} Run;

static bool is_in_run(Compiler *compiler, const Plan *plan) {
    const Plan *join = plan->kind == PLAN_FILTER ? plan_child(plan, 0) : plan;
    return join->kind == PLAN_JOIN && join_is_inner(join->join.type) && !join_is_hinted(join) &&
           node_is_deterministic(compiler, plan) && node_is_deterministic(compiler, join);
}

static void flatten(Compiler *compiler, const Plan *plan, JoinType type, Run *run) {
    compiler_check_depth(compiler);
    if (!is_in_run(compiler, plan)) {
        LIST_PUSH(compiler, &run->inputs, (Input){plan, type});
        return;
    }
    const bool is_join = plan->kind == PLAN_JOIN;
    flatten(compiler, plan_child(plan, 0), type, run);
    if (is_join) LIST_PUSH(compiler, &run->inputs, (Input){plan_child(plan, 1), plan->join.type});
    const Expr *condition = is_join ? plan->join.condition : plan->condition;
    run->conjuncts =
        expr_list_concat(compiler, run->conjuncts, expr_conjuncts(compiler, condition));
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

static const Plan *rebuild(Compiler *compiler, const Plan *plan, void *context) {
    Run run = {0};
    if (is_in_run(compiler, plan)) flatten(compiler, plan, JOIN_INNER, &run);
    if (run.inputs.count < 3 || run.conjuncts.count == 0)
        return plan_map_children(compiler, plan, rebuild, context);

    const Plan *joined = NULL;
    AttributeMap taken = {0};
    bool reordered = false;
    for (size_t step = 0; step < run.inputs.count; step++) {
        size_t next = step == 0 ? 0 : choose_next(compiler, &run, &taken);
        reordered |= next != step;
        Input input = run.inputs.items[next];
        run.inputs.items[next].plan = NULL;
        input.plan = rebuild(compiler, input.plan, context);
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
    joined = plan_filter(compiler, run.conjuncts, joined);
    return reordered ? plan_project(compiler, plan->output, joined) : joined;
}

const Plan *rule_avoid_cross_joins(Compiler *compiler, const Plan *plan) {
    return rebuild(compiler, plan, NULL);
}
