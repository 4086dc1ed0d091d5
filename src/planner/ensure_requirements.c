/* planner/ensure_requirements.c: the one pass that places exchanges and sorts.
 *
 *     Join(a = x)                      Join(a = x)
 *     +- A, hash(a, 8)          =>     +- A
 *     +- X, unknown                    +- Exchange hash(x, 8)
 *                                         +- X                                                   */
#include "planner/passes.h"

static const Physical *exchange(QueryPlan *query, const Partitioning *partitioning,
                                const Physical *input) {
    return physical_over(query,
                         (Physical){.kind = PHYSICAL_EXCHANGE,
                                    .logical = input->logical,
                                    .partitioning = partitioning},
                         input);
}

/* Spark adds to the algebra that any one partition holds all tuples. */
static bool meets(const Partitioning *partitioning, const Distribution *required) {
    return partitioning_satisfies(partitioning, required) ||
           (required->kind == DISTRIBUTION_ALL_TUPLES && partitioning->count == 1);
}

/* A hash partitioning on one side's keys, in the terms of the other side's. NULL for any other. */
static const Partitioning *restate(Compiler *compiler, const Partitioning *partitioning,
                                   ExprList from, ExprList to) {
    if (partitioning->kind != PARTITIONING_HASH) return NULL;
    ExprList exprs = {0};
    FOR_EACH(expr, partitioning->exprs) {
        ptrdiff_t position = expr_list_find(from, expr);
        if (position < 0) return NULL;
        LIST_PUSH(compiler, &exprs, to.items[position]);
    }
    return partitioning_by(compiler, PARTITIONING_HASH, exprs, partitioning->count);
}

/* If a side is already hashed on its keys in another order, the join takes that order. */
static void reorder_keys(Compiler *compiler, Physical *node) {
    ExprList *keys = node->join.keys;
    for (size_t side = 0; side < 2; side++) {
        PartitioningList members =
            partitioning_members(compiler, physical_child(node, side)->partitioning);
        FOR_EACH(member, members) {
            const Partitioning *partner = restate(compiler, member, keys[side], keys[!side]);
            ExprList unique = {0};
            FOR_EACH(expr, member->exprs) expr_list_add_unique(compiler, &unique, expr);
            if (partner == NULL || unique.count != keys[side].count ||
                member->exprs.count != unique.count)
                continue;
            keys[side] = member->exprs;
            keys[!side] = partner->exprs;
            return;
        }
    }
}

/* A side can lead, and make the other follow it, if it is hashed on exactly its keys. */
static bool can_lead(Compiler *compiler, const Physical *node, size_t side) {
    const Partitioning *partitioning = physical_child(node, side)->partitioning;
    return partitioning_compatible_with(
        partitioning,
        partitioning_by(compiler, PARTITIONING_HASH, node->join.keys[side], partitioning->count));
}

static int64_t common_partition_count(Compiler *compiler, const Physical *node) {
    const int64_t usual = compiler->settings->shuffle_partitions;
    int64_t best = 0;
    FOR_EACH(child, node->children) {
        if (child->kind != PHYSICAL_EXCHANGE && can_lead(compiler, node, child_index))
            best = MAX(best, child->partitioning->count);
    }
    return best > 0 ? best : usual;
}

static void align_sides(QueryPlan *query, Physical *node) {
    Compiler *compiler = query->compiler;
    const Physical **sides = node->children.items;
    if (sides[0]->partitioning->kind == PARTITIONING_SINGLE &&
        sides[1]->partitioning->kind == PARTITIONING_SINGLE &&
        MAX(node->join.sizes[0], node->join.sizes[1]) <=
            (double)compiler->settings->max_single_partition_bytes)
        return;
    const int64_t count = common_partition_count(compiler, node);
    for (size_t side = 0; side < 2; side++) {
        const Partitioning *wanted =
            partitioning_by(compiler, PARTITIONING_HASH, node->join.keys[side], count);
        if (can_lead(compiler, node, side) && sides[side]->partitioning->count == count) continue;
        sides[side] = exchange(
            query, wanted,
            sides[side]->kind == PHYSICAL_EXCHANGE ? physical_child(sides[side], 0) : sides[side]);
    }
}

static bool is_redundant_sort(const Physical *node) {
    if (node->kind != PHYSICAL_SORT) return false;
    const Physical *input = physical_child(node, 0);
    Distribution required = physical_required_distribution(node, 0);
    return ordering_satisfies(input->ordering, node->sort.orders) &&
           partitioning_satisfies(input->partitioning, &required);
}

const Physical *ensure_requirements(QueryPlan *query, const Physical *node) {
    Compiler *compiler = query->compiler;
    compiler_check_depth(compiler);
    Physical copy = *node;
    copy.children = (PhysicalList){0};
    FOR_EACH(child, node->children)
        LIST_PUSH(compiler, &copy.children, ensure_requirements(query, child));
    if (is_redundant_sort(&copy)) return physical_child(&copy, 0);

    const bool is_shuffled_join = node->kind == PHYSICAL_JOIN && join_is_shuffled(&node->join);
    if (is_shuffled_join) reorder_keys(compiler, &copy);
    FOR_EACH(child, copy.children) {
        Distribution required = physical_required_distribution(&copy, child_index);
        if (meets(child->partitioning, &required)) continue;
        copy.children.items[child_index] = exchange(
            query, partitioning_for(compiler, &required, compiler->settings->shuffle_partitions),
            child);
    }
    if (is_shuffled_join) align_sides(query, &copy);
    FOR_EACH(child, copy.children) {
        ExprList orders = physical_required_ordering(compiler, &copy, child_index);
        if (ordering_satisfies(child->ordering, orders)) continue;
        copy.children.items[child_index] = physical_over(
            query,
            (Physical){.kind = PHYSICAL_SORT, .logical = child->logical, .sort.orders = orders},
            child);
    }
    return physical_finish(query, &copy);
}
