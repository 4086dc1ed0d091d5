/* analyzer/analyzer.h: resolves names and types, in one pass from the leaves up.
 *
 * A view or a CTE is resolved anew at each use, so each use has attribute ids of its own. In the
 * result, aggregate functions stand only in PLAN_AGGREGATE, whose keys are attributes. */
#pragma once
#include "logical/plan.h"

typedef struct {
    const char *name;
    const char *query; /* Its SQL text; NULL for a view of files. */
    const char *path;
    NameList columns; /* Empty to keep the query's names. */
    Bytes origin;     /* With a query: from analyzer_view_origin. */
} View;

typedef struct Resolver { /* What the analyzer needs of a session. */
    const View *(*find_view)(const struct Resolver *resolver, const Settings *settings,
                             const char *name);
} Resolver;

/* The result's output has the names that the user will see. */
const Plan *analyzer_resolve(Compiler *compiler, const Resolver *resolver, const Plan *plan);

/* What a view of `query` must keep from now: its columns, and the settings that affect it. */
Bytes analyzer_view_origin(Compiler *compiler, const Resolver *resolver, const Plan *query);

/* Fails unless a view that is about to be defined could be read. */
void analyzer_check_view(Compiler *compiler, const Resolver *resolver, const View *view,
                         const Plan *query);
