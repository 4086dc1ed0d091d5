/* optimizer/name_aggregates.c: an aggregate takes the name that the projection above gives it, as
 * in Spark, so that a plan shows that name wherever a filter or a join sinks to. */
#include "optimizer/rules.h"

static const Expr *with_names(Compiler *compiler, const Expr *expr, void *names) {
    const Expr *renamed = expr_substitute(compiler, expr, names);
    const AttributeEntry *name = expr->kind == EXPR_ALIAS ? attribute_map_find(names, expr) : NULL;
    if (name != NULL) return expr_alias_as(compiler, expr_unalias(expr), name->value);
    const Expr *value = expr_unalias(renamed);
    const bool names_itself = value != renamed && value->kind == EXPR_ATTRIBUTE &&
                              value->attribute.id == renamed->attribute.id;
    return names_itself ? value : renamed;
}

static const Plan *rename_down(Compiler *compiler, const Plan *plan, void *names) {
    if (plan->kind != PLAN_AGGREGATE) plan = plan_map_children(compiler, plan, rename_down, names);
    return plan_map_expressions(compiler, plan, with_names, names);
}

static const Plan *pass_names(Compiler *compiler, const Plan *project, const Plan *aggregate) {
    if (aggregate->kind != PLAN_AGGREGATE) return project;
    const AttributeMap results = attribute_map_of(compiler, aggregate->aggregate.aggregates),
                       kept = attribute_map_of(compiler, project->projections);
    AttributeMap names = {0};
    FOR_EACH(item, project->projections) {
        const Expr *value = expr_unalias(item);
        if (value->kind == EXPR_ATTRIBUTE && attribute_map_has(&results, value) &&
            !attribute_map_has(&kept, value) && !attribute_map_has(&names, value))
            attribute_map_put(compiler, &names, value, expr_to_attribute(compiler, item));
    }
    return names.count == 0 ? project : rename_down(compiler, project, &names);
}

const Plan *rule_name_aggregates(Compiler *compiler, const Plan *plan) {
    return plan->kind == PLAN_PROJECT ? pass_names(compiler, plan, plan_child(plan, 0)) : plan;
}

const Plan *rule_name_aggregates_under_having(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_PROJECT) return plan;
    const Plan *below = plan_child(plan, 0);
    return pass_names(compiler, plan, below->kind == PLAN_FILTER ? plan_child(below, 0) : below);
}
