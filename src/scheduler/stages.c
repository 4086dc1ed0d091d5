#include "scheduler/stages.h"

#include "function/registry.h"

static const void *cut(Compiler *compiler, const void *opaque, void *stages) {
    const Physical *node =
        shape_map(compiler, &physical_shape, opaque, &physical_shape, cut, stages);
    if (node->kind != PHYSICAL_EXCHANGE || node->fused) return node;
    LIST_PUSH(compiler, (PhysicalList *)stages, node);
    return CLONE(compiler, Physical, .kind = PHYSICAL_MATERIALIZED, .id = node->id,
                 .output = node->output, .partitioning = node->partitioning);
}

PhysicalList stages_of(Compiler *compiler, const QueryPlan *query) {
    PhysicalList stages = {0};
    FOR_EACH(subquery, query->subqueries)
        LIST_PUSH(compiler, &stages, cut(compiler, subquery, &stages));
    LIST_PUSH(compiler, &stages, cut(compiler, query->root, &stages));
    return stages;
}

Bytes stage_serialize(Compiler *compiler, const Physical *stage) {
    return shape_serialize(compiler, &physical_shape, stage);
}

static const void *find_function(const char *name) { return function_find(name); }

const Physical *stage_deserialize(Compiler *compiler, Bytes bytes) {
    return shape_deserialize(compiler, &physical_shape, bytes, find_function);
}
