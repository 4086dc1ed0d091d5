/* operator/join_table.h: the built side of every kind of join.
 *
 * Rows with equal keys are chained through their headers, and an index finds a key's first row. The
 * index is chosen once all rows are there, and is filled in parallel. */
#pragma once
#include "column/entries.h"
#include "operator/collector.h"
#include "operator/directory.h"
#include "operator/key_filter.h"
#include "operator/sorter.h"

typedef enum {
    INDEX_DENSE,  /* One integer key: its rank in the bitmap of keys indexes an array. */
    INDEX_HASHED, /* A directory for each partition. */
    INDEX_SORTED, /* For a merge join, unless its keys are dense and unique. */
    INDEX_NONE,   /* No keys: all rows are one chain. */
} IndexKind;

typedef struct JoinTable {
    Collector collector;
    size_t key_count;
    uint64_t filtering_keys;
    KeyFilter *filters; /* One for each key; made for the filtering keys and a dense index. */
    KeyRange *ranges;   /* For each worker and key, while rows arrive. */
    IndexKind kind;
    atomic_bool has_duplicates;
    _Atomic size_t keyed_rows;
    Arena index_memory;
    uint32_t *ranks; /* For each word of the bitmap, the set bits before it. */
    RowPointer *heads;
    _Atomic size_t matches; /* These two are for join_columns.h. */
    const Entries *_Atomic columns;
    Directory *directories;
    Buffer slot_memory;
    Sorter sorter;
    bool repeats_rows;
    bool is_empty; /* Of a block: the whole table is. */
    Pieces pieces; /* If its rows have spilled. It then has filters, but no index. */
} JoinTable;

typedef struct {
    ExprList keys, input;
    size_t partitions;
    uint64_t filtering_keys;
    ExprList orders; /* For a merge join, its keys ascending; else none. */
    bool is_broadcast;
    bool repeats_rows; /* Some are in several partitions, as in a skewed join. */
} JoinTableOptions;

enum { INDEX_BYTES_A_ROW = 32 }; /* At most. */

Sink *join_table_sink(Compiler *compiler, const Runtime *runtime, const JoinTableOptions *options);

/* A table that holds a few spans of a spilled one at a time, for one worker. */
JoinTable *join_table_for_blocks(Compiler *compiler, const JoinTable *whole);
MUST_USE Status join_table_load(JoinTable *block, const JoinTable *whole, size_t first_span,
                                size_t end_span, Error *error);

/* A row's header is the next row of its chain, and in its lowest bit whether the row has matched.
 */
static ALWAYS_INLINE uintptr_t row_header(const uint8_t *row) {
    return __atomic_load_n((const uintptr_t *)row, __ATOMIC_RELAXED);
}
static ALWAYS_INLINE void set_row_header(RowPointer row, uintptr_t header) {
    __atomic_store_n((uintptr_t *)row, header, __ATOMIC_RELAXED);
}
static ALWAYS_INLINE RowPointer row_next(const uint8_t *row) {
    return (RowPointer)(row_header(row) & ~(uintptr_t)1);
}
static ALWAYS_INLINE bool row_has_matched(const uint8_t *row) { return row_header(row) & 1; }
static ALWAYS_INLINE void row_set_matched(RowPointer row) {
    if (!row_has_matched(row)) set_row_header(row, row_header(row) | 1);
}

typedef struct { /* One worker's scratch for finding keys. */
    Lookup lookup;
    uint64_t morsel;
    size_t merged; /* How far a sorted index has been passed in this morsel. */
} TableCursor;

/* For a dense index: in place of each row, one more than its key's rank. */
void join_table_find_ranks(const JoinTable *table, const Batch *keys, RowPointer *ranks);

/* Sets heads[row] to the first row with the same keys, which are at their full width, or to NULL.
 */
MUST_USE Status join_table_find(const JoinTable *table, TableCursor *cursor, const Batch *keys,
                                RowPointer *heads, Error *error);
