/* planner/partitioning.h: the partitioning algebra. A distribution is what an operator requires of
 * its input, and a partitioning is what an operator's output has. Both structs are also the opaque
 * handles of hibana/partitioning.h. */
#pragma once
#include "expr/expr.h"

typedef struct {
    ExprList keys; /* None for the identity mode; else the rows arrive hashed by these. */
    bool null_aware;
} BroadcastMode;

typedef enum {
    DISTRIBUTION_UNSPECIFIED,
    DISTRIBUTION_ALL_TUPLES, /* One partition. */
    DISTRIBUTION_CLUSTERED,  /* Rows with equal values share a partition. */
    DISTRIBUTION_ORDERED,    /* Also in order from one partition to the next. */
    DISTRIBUTION_BROADCAST,  /* Every task sees all rows. */
} DistributionKind;

typedef struct HibanaDistribution {
    DistributionKind kind;
    ExprList exprs; /* The keys if clustered, the sort orders if ordered. */
    BroadcastMode mode;
} Distribution;

typedef enum {
    PARTITIONING_UNKNOWN,
    PARTITIONING_SINGLE,
    PARTITIONING_ROUND_ROBIN,
    PARTITIONING_HASH,
    PARTITIONING_RANGE,
    PARTITIONING_BROADCAST,
    PARTITIONING_COLLECTION, /* Several descriptions of one placement. */
} PartitioningKind;

typedef struct HibanaPartitioning Partitioning;
typedef const Partitioning *PartitioningPointer;
typedef LIST(PartitioningPointer) PartitioningList;

struct HibanaPartitioning {
    PartitioningKind kind;
    int64_t count;
    ExprList exprs; /* The keys of a hash, the sort orders of a range. */
    BroadcastMode mode;
    /* Set where adaptive execution has merged neighbours among this many partitions. Rows are then
     * no longer where their hash says, and only those merged alike are split the same way. */
    int64_t merged_from;
    uint64_t merging;         /* Tells one such merging from another. */
    PartitioningList members; /* Of a collection; none is itself one. */
};

extern const Shape partitioning_shape;

const Partitioning *partitioning_unknown(Compiler *compiler, int64_t count);
const Partitioning *partitioning_single(Compiler *compiler);
const Partitioning *partitioning_by(Compiler *compiler, PartitioningKind kind, ExprList exprs,
                                    int64_t count);
/* The partitioning of an exchange that meets `required`. */
const Partitioning *partitioning_for(Compiler *compiler, const Distribution *required,
                                     int64_t count);
/* Flattens collections among `members`. One member stands for itself, and none for unknown(count).
 */
const Partitioning *partitioning_collection(Compiler *compiler, PartitioningList members,
                                            int64_t count);
PartitioningList partitioning_members(Compiler *compiler, const Partitioning *partitioning);

bool partitioning_satisfies(const Partitioning *partitioning, const Distribution *required);
/* Whether two inputs are split the same way. */
bool partitioning_compatible_with(const Partitioning *partitioning, const Partitioning *other);
/* Whether every pair is compatible in both directions. */
bool partitioning_all_compatible(const PartitioningPointer *partitionings, size_t count);
/* Whether `existing` makes an exchange to `wanted` unnecessary. */
bool partitioning_guarantees(const Partitioning *existing, const Partitioning *wanted);

/* A sort order may have further children after its key: expressions known to be equal to it. */
bool ordering_satisfies(ExprList ordering, ExprList required);
