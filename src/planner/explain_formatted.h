/* planner/explain_formatted.h: a physical plan as an outline of numbered nodes, then their details.
 */
#pragma once
#include "planner/physical.h"

const char *explain_formatted(Compiler *compiler, const QueryPlan *query);
