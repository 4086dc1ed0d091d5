/* planner/output_properties.h: the attributes, partitioning and ordering that each node gives. */
#pragma once
#include "planner/physical.h"

void derive_output_properties(Compiler *compiler, Physical *node);
