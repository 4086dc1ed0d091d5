/* planner/fuse_exchanges.c: an exchange whose partitions nothing observes need not move rows. The
 * operators on both sides of it then run as one partition, which all workers share. */
#include "planner/passes.h"

/* A join that was asked for by name, and any merge join, runs over real partitions. */
static bool observes_partitions(const Physical *node) {
    const Join *join = &node->join;
    return node->kind == PHYSICAL_JOIN && join_is_shuffled(join) &&
           (join->strategy == STRATEGY_SORT_MERGE || join->reason == REASON_FORCED);
}

/* Being observed reaches down to the nearest exchanges, so that they are fused all or none. */
static void mark(const Physical *node, bool is_observed) {
    is_observed |= observes_partitions(node);
    bool moves_rows = node->kind == PHYSICAL_EXCHANGE && !physical_is_broadcast(node);
    ((Physical *)node)->fused =
        !is_observed &&
        (moves_rows || (node->kind == PHYSICAL_JOIN && join_is_shuffled(&node->join)));
    FOR_EACH(child, node->children) mark(child, is_observed && node->kind != PHYSICAL_EXCHANGE);
}

void fuse_exchanges(const Physical *root) { mark(root, false); }
