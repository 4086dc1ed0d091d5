/* operator/sort.h: sorts, top-N and range exchanges, and the source that reads any of them. */
#pragma once
#include "operator/operator.h"

/* Sorts each partition. */
Sink *sort_sink(Compiler *compiler, const Runtime *runtime, ExprList orders, ExprList input,
                size_t partitions);
/* These two take one partition. */
Sink *top_n_sink(Compiler *compiler, const Runtime *runtime, ExprList orders, ExprList input,
                 Limit limit);
Sink *range_exchange_sink(Compiler *compiler, const Runtime *runtime, const Partitioning *target,
                          ExprList input);

Source *sort_source(Compiler *compiler, const Runtime *runtime, NodeId slot);
