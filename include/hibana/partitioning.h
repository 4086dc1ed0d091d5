/* Hibana's partitioning algebra, which is Spark's. It needs no engine.
 *
 * A distribution is what an operator requires of its input, and a partitioning is what an
 * operator's output has. Both are immutable, own copies of what they were made from, and may be
 * shared by any threads. Failures are reported as in hibana.h.
 */
#ifndef HIBANA_PARTITIONING_H
#define HIBANA_PARTITIONING_H

#include <stdbool.h>
#include <stdint.h>

#include "hibana/hibana.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct HibanaDistribution HibanaDistribution;
typedef struct HibanaPartitioning HibanaPartitioning;

enum {
    HIBANA_KEY_EXPRESSION = 1 << 0,       /* The text is an expression, which is never parsed. */
    HIBANA_KEY_NONDETERMINISTIC = 1 << 1, /* Like rand(), it equals no key, not even itself. */
    /* Only for the keys of an order. As in SQL, nulls come first unless it is descending. */
    HIBANA_KEY_DESCENDING = 1 << 2,
    HIBANA_KEY_NULLS_FIRST = 1 << 3,
    HIBANA_KEY_NULLS_LAST = 1 << 4
};

/* Two columns, or two expressions, are equal if their texts have the same bytes. */
typedef struct {
    const char *text; /* A column's name, unless the flags say otherwise. */
    unsigned flags;
} HibanaKey;

typedef enum {
    HIBANA_DISTRIBUTION_UNSPECIFIED,
    HIBANA_DISTRIBUTION_ALL_TUPLES, /* One partition. */
    HIBANA_DISTRIBUTION_CLUSTERED,  /* Rows with equal keys share a partition. */
    HIBANA_DISTRIBUTION_ORDERED,    /* The keys are an order, which holds across partitions. */
    HIBANA_DISTRIBUTION_BROADCAST   /* The mode is hashed by the keys, or identity with none. */
} HibanaDistributionKind;

typedef enum {
    HIBANA_PARTITIONING_UNKNOWN,
    HIBANA_PARTITIONING_SINGLE, /* Has one partition. */
    HIBANA_PARTITIONING_ROUND_ROBIN,
    HIBANA_PARTITIONING_HASH,     /* By the keys. */
    HIBANA_PARTITIONING_RANGE,    /* The keys are an order. */
    HIBANA_PARTITIONING_BROADCAST /* Has one partition, and a mode as the distribution does. */
} HibanaPartitioningKind;

/* Keys or counts that the kind does not take are an error. */
HIBANA_API HibanaStatus hibana_distribution_create(HibanaDistributionKind kind,
                                                   const HibanaKey *keys, size_t key_count,
                                                   HibanaDistribution **out, HibanaError *error);
HIBANA_API HibanaStatus hibana_partitioning_create(HibanaPartitioningKind kind,
                                                   const HibanaKey *keys, size_t key_count,
                                                   int32_t num_partitions, HibanaPartitioning **out,
                                                   HibanaError *error);
/* One or more descriptions of the same placement, as the output of a join has. */
HIBANA_API HibanaStatus hibana_partitioning_collection(const HibanaPartitioning *const *members,
                                                       size_t count, HibanaPartitioning **out,
                                                       HibanaError *error);
HIBANA_API void hibana_distribution_close(HibanaDistribution *distribution);
HIBANA_API void hibana_partitioning_close(HibanaPartitioning *partitioning);

HIBANA_API int32_t hibana_partitioning_num_partitions(const HibanaPartitioning *partitioning);
HIBANA_API bool hibana_partitioning_satisfies(const HibanaPartitioning *partitioning,
                                              const HibanaDistribution *required);
/* Whether two inputs are split the same way. It may hold in one direction only. */
HIBANA_API bool hibana_partitioning_compatible_with(const HibanaPartitioning *partitioning,
                                                    const HibanaPartitioning *other);
/* Whether every pair is compatible in both directions. */
HIBANA_API bool hibana_partitioning_all_compatible(const HibanaPartitioning *const *partitionings,
                                                   size_t count);
/* Whether `existing` makes an exchange to `wanted` unnecessary. */
HIBANA_API bool hibana_partitioning_guarantees(const HibanaPartitioning *existing,
                                               const HibanaPartitioning *wanted);

/* Writes to `out`, which has room for batch->length numbers, the partition that Spark gives each
 * row. `hash` is a hash partitioning by columns, and the batch a struct array that has them. The
 * schema and the batch are only read, and stay the caller's. */
HIBANA_API HibanaStatus hibana_partitioning_place(const HibanaPartitioning *hash,
                                                  const struct ArrowSchema *schema,
                                                  const struct ArrowArray *batch, int32_t *out,
                                                  HibanaError *error);

#ifdef __cplusplus
}
#endif
#endif
