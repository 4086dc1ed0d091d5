/* operator/aggregate.h: hash aggregation of each partition of its input. Workers aggregate on their
 * own into radix partitions; each morsel of the source then merges one of those. */
#pragma once
#include "operator/operator.h"

Sink *aggregate_sink(Compiler *compiler, const Runtime *runtime, const Aggregation *aggregation,
                     ExprList input, size_t partitions);
/* Gives the keys, then the primitives. Without keys, it gives a row even for no input. */
Source *aggregate_source(Compiler *compiler, const Runtime *runtime, NodeId slot);
