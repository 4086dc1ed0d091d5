/* scheduler/execution.h: runs a query's pipelines on an engine's threads.
 *
 * A pipeline starts once the slots that it reads are filled, and a slot is freed once its readers
 * have finished. Pipelines that do not wait for each other run at the same time. */
#pragma once
#include "scheduler/scheduler.h"

typedef struct Execution Execution;

/* Starts the query. The execution is in the compiler's arena, and must be ended before that is. */
Execution *execution_start(Compiler *compiler, const QueryPlan *query, const RunOptions *options,
                           NodeMetrics *metrics);

void execution_cancel(Execution *execution);

/* Waits until no worker uses it any more, frees all but the result's sink, and says how it went. */
MUST_USE Status execution_end(Execution *execution, Error *error);
