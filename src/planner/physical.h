/* planner/physical.h: physical plan nodes, with what each requires of its inputs and gives. */
#pragma once
#include "logical/plan.h"
#include "planner/partitioning.h"

/* Numbers a node within its query. It also names the slot in which a node that holds rows leaves
 * them, and for which other pipelines wait. */
typedef uint32_t NodeId;

typedef struct Physical Physical;
typedef const Physical *PhysicalPointer;
typedef LIST(PhysicalPointer) PhysicalList;

typedef enum {
    PHYSICAL_SCAN,
    PHYSICAL_RANGE,
    PHYSICAL_VALUES,
    PHYSICAL_MATERIALIZED, /* The output of another stage, with the id of that stage's exchange. */
    PHYSICAL_CACHED,
    PHYSICAL_FILTER,
    PHYSICAL_PROJECT,
    PHYSICAL_AGGREGATE,
    PHYSICAL_JOIN,
    PHYSICAL_SORT,
    PHYSICAL_TOP_N,
    PHYSICAL_LIMIT,
    PHYSICAL_UNION,
    PHYSICAL_EXCHANGE, /* To its own `partitioning`, which may be a broadcast. */
    PHYSICAL_SUBQUERY, /* Leaves its child's one value for the EXPR_SLOT with its id. */
} PhysicalKind;

typedef struct { /* The row groups whose midpoints lie in a range of a file. */
    uint32_t file, partition;
    int64_t start, length;
} FileSplit;
typedef const FileSplit *FileSplitPointer;

typedef struct { /* A scan may drop the rows whose `column` is not among a join table's keys. */
    NodeId table;
    uint32_t key;
    const Expr *column;
} JoinFilter;
typedef const JoinFilter *JoinFilterPointer;

typedef struct {
    const char *location;
    DataFileList files;
    LIST(FileSplitPointer) splits; /* By partition. */
    LIST(JoinFilterPointer) join_filters;
} Scan;

typedef enum {
    PHASE_PARTIAL, /* Aggregates each partition as it lies. */
    PHASE_MERGE,   /* Merges partial results into partial results. */
    PHASE_FINAL,
} AggregatePhase;

typedef struct {
    AggregatePhase phase;
    ExprList keys;       /* Attributes. */
    ExprList primitives; /* Aliases. A merge has the ids of the partial results that it reads. */
    ExprList results;    /* Named, over the keys and primitives. */
    ExprList calls;      /* The functions as written, for EXPLAIN. */
} Aggregation;

typedef enum {
    STRATEGY_BROADCAST_HASH,
    STRATEGY_SHUFFLED_HASH,
    STRATEGY_SORT_MERGE,
    STRATEGY_NESTED_LOOP,
    STRATEGY_CARTESIAN,
} JoinStrategy;

typedef enum {
    REASON_NULL_AWARE,
    REASON_FORCED,
    REASON_UNDER_THRESHOLD,
    REASON_HASH_PREFERRED,
    REASON_NO_BROADCAST,
    REASON_NO_KEYS,
} JoinReason;

typedef struct {
    JoinStrategy strategy;
    JoinType type;
    /* The side that is held while the other streams past it. 0 is the left. */
    uint32_t build_side;
    ExprList keys[2];
    const Expr *residual; /* Or NULL. */
    const Expr *exists;
    bool null_aware;
    JoinReason reason;
    double sizes[2]; /* The estimates that the choice was made from. */
} Join;

typedef enum { LIMIT_LOCAL, LIMIT_GLOBAL, LIMIT_COLLECT } LimitScope;

struct Physical {
    PhysicalKind kind;
    NodeId id;
    PhysicalList children;
    ExprList output;
    const Partitioning *partitioning;
    ExprList ordering;   /* Within each partition. */
    const Plan *logical; /* What it was planned from, or NULL. Not serialized. */
    /* Of an exchange or a shuffled join: nothing observes its partitions, so it runs as one. */
    bool fused;
    uint64_t filtering_keys; /* Of the node that builds a join table: the keys that scans test. */
    union {
        Scan scan;
        Range range;
        struct {
            ExprList cells;
            size_t rows;
        } values;

        struct { /* Its output, partitioning and ordering are its maker's to set. */
            const char *name;
            size_t index;      /* Among the caches that the query is given. */
            size_t partitions; /* That its rows are in. */
        } cached;
        const Expr *condition;
        ExprList projections;
        Aggregation aggregation;
        Join join;
        struct { /* PHYSICAL_SORT, PHYSICAL_TOP_N */
            ExprList orders;
            bool global;
            Limit rows;
        } sort;
        struct {
            LimitScope scope;
            Limit rows;
        } limit;
    };
};

extern const Shape physical_shape;

typedef struct { /* One query's plans. */
    Compiler *compiler;
    const Physical *root;
    PhysicalList subqueries; /* Each a PHYSICAL_SUBQUERY. */
    NodeId last_id;
    const Plan *logical; /* What `root` was planned from. */
} QueryPlan;

static inline const Physical *physical_child(const Physical *node, size_t index) {
    assert(index < node->children.count);
    return node->children.items[index];
}

static inline bool physical_is_broadcast(const Physical *node) {
    return node->partitioning->kind == PARTITIONING_BROADCAST;
}

/* Copies a node into the arena, numbers it if it is new, and derives its output, partitioning and
 * ordering. A leaf's output, and the partitioning of an exchange or a scan, are the caller's. */
Physical *physical_finish(QueryPlan *query, const Physical *node);
Physical *physical_over(QueryPlan *query, Physical node, const Physical *child);

Distribution physical_required_distribution(const Physical *node, size_t child);
ExprList physical_required_ordering(Compiler *compiler, const Physical *node, size_t child);

bool join_is_shuffled(const Join *join);
/* Whether build rows must be visited once the probing has ended, matched or not. */
bool join_revisits_build_side(const Join *join);
/* The node whose slot holds a join's table: its broadcast, or else the join itself. */
const Physical *join_table_owner(const Physical *join);
