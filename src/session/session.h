/* session/session.h: the three owners behind the public header. */
#pragma once
#include "scheduler/results.h"
#include "session/cache.h"

typedef struct { /* Owns its strings. A key stands once. */
    Assignment *items;
    size_t count;
} AssignmentTable;

const char *assignments_find(const AssignmentTable *table, const char *key);
MUST_USE Status assignments_put(AssignmentTable *table, const char *key, const char *value,
                                Error *error);
MUST_USE Status assignments_copy(const AssignmentTable *from, AssignmentTable *to, Error *error);
void assignments_remove(AssignmentTable *table, const char *key);
void assignments_clear(AssignmentTable *table);

struct HibanaEngine {
    Memory memory;
    Threads threads;
    AssignmentTable defaults;
};

typedef struct StoredView {
    View view;
    struct StoredView *next;
} StoredView;

struct HibanaSession {
    Resolver resolver;
    HibanaEngine *engine;
    AssignmentTable assignments;
    bool has_run_a_statement;
    StoredView *views; /* Each is one allocation, with its strings. */
    Cache *caches;
};

struct HibanaQuery {
    HibanaEngine *engine;
    atomic_int references; /* The caller's handle, and the stream. */
    atomic_bool is_cancelled;
    Pool pool;
    Arena arena;
    Settings settings;
    Compiler compiler;
    Error error;
    char stream_error[sizeof(Error) + 8];

    ArrowFormat format;
    NameList type_names;
    PreparedQuery prepared;
    Cache *cache_to_fill; /* Of CACHE TABLE. `prepared` has the reference. */
    bool is_analyzed;     /* The plan is run for EXPLAIN ANALYZE, and its text is the result. */
    bool has_stream, has_ended, has_failed;
    ResultQueue *results;
    QueryRun *run;
};

/* engine.c */
HibanaStatus publish_status(Status status, const Error *error, HibanaError *out);
Status fail_to_allocate(Error *error);
/* Whether the assignments are all valid. */
MUST_USE Status check_assignments(Memory *memory, const AssignmentTable *table, Settings *out,
                                  Error *error);

/* session.c */
/* A NULL `value` restores the engine's, and a NULL `key` does so for all. */
MUST_USE Status session_assign(HibanaSession *session, const char *key, const char *value,
                               Error *error);
StoredView **session_view_link(HibanaSession *session, const Settings *settings, const char *name);
MUST_USE Status session_store_view(HibanaSession *session, const Settings *settings,
                                   const View *view, Error *error);
void session_drop_view(StoredView **link);

/* explain.c */
bool command_explains(const Plan *parsed);
const char *command_explanation(Compiler *compiler, const Plan *command, const Plan *analyzed,
                                const PreparedQuery *query);

/* commands.c: runs a command other than EXPLAIN, and returns its rows as a resolved plan. */
const Plan *run_command(HibanaQuery *query, HibanaSession *session, const Plan *plan);
void create_view(Compiler *compiler, HibanaSession *session, const Plan *plan);
void warn_if_unknown_setting(Compiler *compiler, const char *key);
/* A table of strings, of which NULL is null. */
const Plan *table_of_strings(Compiler *compiler, const char *const *columns, size_t width,
                             NameList cells);
