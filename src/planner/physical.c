#include "planner/physical.h"

#include "planner/output_properties.h"

#define EXPRS(member, ...) FIELD(Physical, member, NODES, .shape = &expr_shape, __VA_ARGS__)
#define EXPR(member) FIELD(Physical, member, NODE, .shape = &expr_shape)
#define PLAIN(member) FIELD(Physical, member, PLAIN)

static const Shape split_shape = {
    .size = sizeof(FileSplit),
    .fields = FIELDS(FIELD(FileSplit, file, PLAIN), FIELD(FileSplit, partition, PLAIN),
                     FIELD(FileSplit, start, PLAIN), FIELD(FileSplit, length, PLAIN)),
};

static const Shape join_filter_shape = {
    .size = sizeof(JoinFilter),
    .fields = FIELDS(FIELD(JoinFilter, table, PLAIN), FIELD(JoinFilter, key, PLAIN),
                     FIELD(JoinFilter, column, NODE, .shape = &expr_shape)),
};

static const Field *const physical_variants[] = {
    [PHYSICAL_SCAN] =
        FIELDS(FIELD(Physical, scan.location, NAME),
               FIELD(Physical, scan.files, NODES, .shape = &data_file_shape),
               FIELD(Physical, scan.splits, NODES, .shape = &split_shape),
               FIELD(Physical, scan.join_filters, NODES, .shape = &join_filter_shape)),
    [PHYSICAL_RANGE] = FIELDS(PLAIN(range)),
    [PHYSICAL_VALUES] = FIELDS(EXPRS(values.cells), PLAIN(values.rows)),

    [PHYSICAL_CACHED] = FIELDS(PLAIN(cached.index), PLAIN(cached.partitions)),
    [PHYSICAL_FILTER] = FIELDS(EXPR(condition)),
    [PHYSICAL_PROJECT] = FIELDS(EXPRS(projections)),
    [PHYSICAL_AGGREGATE] = FIELDS(PLAIN(aggregation.phase), EXPRS(aggregation.keys),
                                  EXPRS(aggregation.primitives), EXPRS(aggregation.results)),
    [PHYSICAL_JOIN] =
        FIELDS(PLAIN(join.strategy), PLAIN(join.type), PLAIN(join.build_side), EXPRS(join.keys[0]),
               EXPRS(join.keys[1]), EXPR(join.residual), EXPR(join.exists), PLAIN(join.null_aware)),
    [PHYSICAL_SORT] = FIELDS(EXPRS(sort.orders), PLAIN(sort.global)),
    [PHYSICAL_TOP_N] = FIELDS(EXPRS(sort.orders), PLAIN(sort.rows)),
    [PHYSICAL_LIMIT] = FIELDS(PLAIN(limit.scope), PLAIN(limit.rows)),
};

const Shape physical_shape = {
    .size = sizeof(Physical),
    .fields = FIELDS(PLAIN(kind), FIELD(Physical, id, PLAIN, .cosmetic = true),
                     FIELD(Physical, children, NODES, .shape = &physical_shape),
                     EXPRS(output, .cosmetic = true),
                     FIELD(Physical, partitioning, NODE, .shape = &partitioning_shape),
                     EXPRS(ordering, .cosmetic = true), PLAIN(fused), PLAIN(filtering_keys)),
    .variants = physical_variants,
    .variant_count = COUNT_OF(physical_variants),
};

Physical *physical_finish(QueryPlan *query, const Physical *node) {
    Physical *copy = compiler_copy(query->compiler, node, sizeof *node);
    if (copy->id == 0) copy->id = ++query->last_id;
    derive_output_properties(query->compiler, copy);
    return copy;
}

Physical *physical_over(QueryPlan *query, Physical node, const Physical *child) {
    LIST_PUSH(query->compiler, &node.children, child);
    return physical_finish(query, &node);
}

bool join_is_shuffled(const Join *join) {
    return join->strategy == STRATEGY_SHUFFLED_HASH || join->strategy == STRATEGY_SORT_MERGE;
}

bool join_revisits_build_side(const Join *join) {
    return join_keeps_unmatched(join->type, join->build_side) ||
           (join->build_side == 0 && join->type == JOIN_LEFT_SEMI);
}

const Physical *join_table_owner(const Physical *join) {
    const Physical *built = physical_child(join, join->join.build_side);
    return physical_is_broadcast(built) ? built : join;
}

Distribution physical_required_distribution(const Physical *node, size_t child) {
    const Join *join = &node->join;
    if (node->kind == PHYSICAL_JOIN && join_is_shuffled(join)) {
        return (Distribution){.kind = DISTRIBUTION_CLUSTERED, .exprs = join->keys[child]};
    }
    if (node->kind == PHYSICAL_JOIN && join->strategy != STRATEGY_CARTESIAN &&
        child == join->build_side) {
        return (Distribution){.kind = DISTRIBUTION_BROADCAST,
                              .mode = {join->keys[child], join->null_aware}};
    }
    if (node->kind == PHYSICAL_AGGREGATE && node->aggregation.phase != PHASE_PARTIAL) {
        ExprList keys = node->aggregation.keys;
        return (Distribution){.kind =
                                  keys.count > 0 ? DISTRIBUTION_CLUSTERED : DISTRIBUTION_ALL_TUPLES,
                              .exprs = keys};
    }
    if (node->kind == PHYSICAL_SORT && node->sort.global) {
        return (Distribution){.kind = DISTRIBUTION_ORDERED, .exprs = node->sort.orders};
    }
    bool needs_all = node->kind == PHYSICAL_LIMIT && node->limit.scope == LIMIT_GLOBAL;
    return (Distribution){.kind = needs_all ? DISTRIBUTION_ALL_TUPLES : DISTRIBUTION_UNSPECIFIED};
}

ExprList physical_required_ordering(Compiler *compiler, const Physical *node, size_t child) {
    ExprList orders = {0};
    if (node->kind != PHYSICAL_JOIN || node->join.strategy != STRATEGY_SORT_MERGE) return orders;
    FOR_EACH(key, node->join.keys[child])
        LIST_PUSH(compiler, &orders, expr_sort_order(compiler, key, false, true));
    return orders;
}
