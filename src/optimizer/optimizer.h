/* optimizer/optimizer.h: rewrites a resolved plan into one that gives the same rows for less. */
#pragma once
#include "logical/plan.h"

/* The result's columns are the input's by position. The only subqueries left in it are
 * uncorrelated scalar ones, whose own plans are still to be optimized. */
const Plan *optimizer_run(Compiler *compiler, const Plan *plan);

/* The few rules that Spark applies again between stages, to an optimized plan in which finished
 * stages are PLAN_MATERIALIZED leaves: empty inputs, one-row plans and idle limits. */
const Plan *optimizer_rerun(Compiler *compiler, const Plan *plan);
