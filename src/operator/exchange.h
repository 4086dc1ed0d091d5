/* operator/exchange.h: sinks that keep rows in their order, by partition, and the source of both.
 */
#pragma once
#include "operator/operator.h"

/* To a hash partitioning, placed as Spark places rows, or to a single partition. */
Sink *exchange_sink(Compiler *compiler, const Runtime *runtime, const Partitioning *target,
                    ExprList input);
/* Keeps the rows that a limit selects, as one partition, and stops its pipeline once it has them.
 */
Sink *limit_sink(Compiler *compiler, const Runtime *runtime, Limit limit, ExprList input);

Source *exchange_source(Compiler *compiler, const Runtime *runtime, NodeId slot);
