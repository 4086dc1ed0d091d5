/* planner/passes.h: the planner's steps, one a file. */
#pragma once
#include "planner/physical.h"

const Physical *plan_scan(QueryPlan *query, const Plan *scan);
const Physical *plan_aggregation(QueryPlan *query, const Plan *aggregate, const Physical *input);
Join select_join(Compiler *compiler, const Plan *plan);

/* Adds an exchange or a sort exactly where a requirement is not met. */
const Physical *ensure_requirements(QueryPlan *query, const Physical *node);

/* These two annotate, in place, the nodes that ensure_requirements has just made. */
void fuse_exchanges(const Physical *root);
void place_join_filters(Compiler *compiler, const Physical *root);
