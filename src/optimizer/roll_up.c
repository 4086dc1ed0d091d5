/* optimizer/roll_up.c: where one grouping set has all the keys, as in ROLLUP and CUBE, only that
 * one is made from the rows. Each other is made from the groups of the nearest finer set.
 *     Aggregate(Expand(x)) => Union(finest = Aggregate(x), next = Aggregate(finest), ...) */
#include "optimizer/partial_results.h"
#include "optimizer/rules.h"

enum { MOST_SETS = 256 };

typedef struct {
    ExprList cells;           /* The value of each of the aggregate's keys. */
    ExprList keys;            /* The attributes among those. */
    const SharedRows *groups; /* The keys, then the partial results. */
} GroupingSet;

static const Expr *cell_of(const Plan *expand, size_t row, size_t column) {
    return expand->expand.cells.items[row * expand->output.count + column];
}

/* Maps each column that is the same in all of the Expand's rows to its value. */
static AttributeMap passed_columns(Compiler *compiler, const Plan *expand) {
    AttributeMap passed = {0};
    FOR_EACH(column, expand->output) {
        bool is_same = true;
        for (size_t row = 0; row < expand->expand.rows; row++)
            is_same &=
                expr_equal(cell_of(expand, row, column_index), cell_of(expand, 0, column_index));
        if (is_same) attribute_map_put(compiler, &passed, column, cell_of(expand, 0, column_index));
    }
    return passed;
}

static bool share_no_group(const GroupingSet *one, const GroupingSet *other) {
    FOR_EACH(cell, one->cells) {
        const Expr *partner = other->cells.items[cell_index];
        if (cell->kind == EXPR_LITERAL && partner->kind == EXPR_LITERAL &&
            type_is_integral(cell->type) && !expr_equal(cell, partner))
            return true;
    }
    return false;
}

static bool is_within(const GroupingSet *coarse, const GroupingSet *fine) {
    FOR_EACH(key, coarse->keys) {
        if (expr_list_find(fine->keys, key) < 0) return false;
    }
    return true;
}

/* From the finest to the coarsest, or NULL unless the first has all the keys. */
static GroupingSet *sets_of(Compiler *compiler, const Plan *expand, ExprList keys) {
    GroupingSet *sets = NEW_ARRAY(compiler, GroupingSet, expand->expand.rows);
    for (size_t row = 0; row < expand->expand.rows; row++) {
        GroupingSet set = {0};
        FOR_EACH(key, keys) {
            const Expr *cell = cell_of(expand, row, (size_t)expr_list_find(expand->output, key));
            LIST_PUSH(compiler, &set.cells, cell);
            if (cell->kind == EXPR_LITERAL) continue;
            if (cell->kind != EXPR_ATTRIBUTE) return NULL;
            expr_list_add_unique(compiler, &set.keys, cell);
        }
        for (size_t earlier = 0; earlier < row; earlier++) {
            if (!share_no_group(&sets[earlier], &set)) return NULL;
        }
        size_t at = row;
        for (; at > 0 && sets[at - 1].keys.count < set.keys.count; at--) sets[at] = sets[at - 1];
        sets[at] = set;
    }
    for (size_t row = 1; row < expand->expand.rows; row++) {
        if (!is_within(&sets[row], &sets[0])) return NULL;
    }
    return sets[0].keys.count > 0 ? sets : NULL;
}

typedef struct {
    const Plan *plan;
    AttributeMap keys; /* From the input's attributes to its own. */
    ExprList partials;
} Reader;

static Reader read_groups(Compiler *compiler, const GroupingSet *set) {
    const Plan *plan = read_shared_anew(compiler, set->groups);
    const ExprList keys = {plan->output.items, set->keys.count};
    return (Reader){plan, attribute_map_pairing(compiler, set->keys, keys),
                    expr_list_slice(plan->output, keys.count, plan->output.count - keys.count)};
}

static const Plan *regroup(Compiler *compiler, const GroupingSet *finer, ExprList coarser_keys,
                           ExprList primitives) {
    Reader reader = read_groups(compiler, finer);
    const ExprList keys = expr_list_map(compiler, coarser_keys, expr_substitute, &reader.keys),
                   merges = partial_results_merge(compiler, primitives, reader.partials);
    if (keys.count > 0) return plan_aggregate(compiler, keys, merges, reader.plan);
    /* Without a key, no rows would still give a group. */
    const ExprList constant =
        EXPR_LIST(compiler, expr_alias(compiler, expr_integer(compiler, TYPE_INT, 0), "_all"));
    return plan_project(compiler, expr_to_attributes(compiler, merges),
                        plan_aggregate(compiler, expr_to_attributes(compiler, constant), merges,
                                       plan_with_columns(compiler, constant, reader.plan)));
}

static const Plan *rows_of(Compiler *compiler, const GroupingSet *set, ExprList keys) {
    Reader reader = read_groups(compiler, set);
    ExprList columns = {0};
    FOR_EACH(cell, set->cells) {
        LIST_PUSH(compiler, &columns,
                  expr_alias(compiler, expr_substitute(compiler, cell, &reader.keys),
                             keys.items[cell_index]->attribute.name));
    }
    return plan_project(compiler, expr_list_concat(compiler, columns, reader.partials),
                        reader.plan);
}

const Plan *rule_roll_up(Compiler *compiler, const Plan *plan) {
    if (plan->kind != PLAN_AGGREGATE || plan_child(plan, 0)->kind != PLAN_EXPAND) return plan;
    const Plan *expand = plan_child(plan, 0);
    const ExprList keys = plan->aggregate.keys;
    const size_t count = expand->expand.rows;
    GroupingSet *sets = count > 1 && count <= MOST_SETS ? sets_of(compiler, expand, keys) : NULL;
    PartialResults partial;
    if (sets == NULL || !partial_results_of(compiler, plan->aggregate.aggregates, &partial))
        return plan;
    AttributeMap passed = passed_columns(compiler, expand);
    FOR_EACH(primitive, partial.primitives) {
        if (!expr_reads_only(primitive, &passed)) return plan;
    }
    const ExprList primitives =
        expr_list_map(compiler, partial.primitives, expr_substitute, &passed);
    PlanList inputs = {0};
    for (GroupingSet *set = sets; set < sets + count; set++) {
        const GroupingSet *finer = set > sets ? set - 1 : NULL;
        while (finer != NULL && !is_within(set, finer)) finer--;
        const Plan *groups =
            finer != NULL ? regroup(compiler, finer, set->keys, primitives)
                          : plan_aggregate(compiler, set->keys, primitives, plan_child(expand, 0));
        set->groups =
            CLONE(compiler, SharedRows, .name = "groups", .is_unnamed = true, .plan = groups);
        LIST_PUSH(compiler, &inputs, rows_of(compiler, set, keys));
    }
    const Plan *all = plan_union(compiler, inputs);
    const ExprList results = partial_results_finish(
        compiler, &partial, expr_list_slice(all->output, keys.count, primitives.count));
    return plan_project(
        compiler, expr_list_concat(compiler, renamed_as(compiler, all->output, keys), results),
        all);
}
