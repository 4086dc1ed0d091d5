#include "scheduler/scheduler.h"

#include "scheduler/execution.h"

struct QueryRun {
    Execution *execution;
    NodeMetrics *metrics;
};

QueryRun *query_run_start(Compiler *compiler, QueryPlan *query, const RunOptions *options) {
    QueryRun *run = NEW(compiler, QueryRun);
    if (options->measures) run->metrics = NEW_ARRAY(compiler, NodeMetrics, query->last_id + 1);
    run->execution = execution_start(compiler, query, options, run->metrics);
    return run;
}

void query_run_cancel(QueryRun *run) { execution_cancel(run->execution); }

Status query_run_end(QueryRun *run, Error *error) { return execution_end(run->execution, error); }

const NodeMetrics *query_run_metrics(const QueryRun *run) { return run->metrics; }
