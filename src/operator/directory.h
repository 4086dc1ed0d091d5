/* operator/directory.h: the hash table of joins and aggregates: open addressing over pointers to
 * rows. The pointer's spare bits hold some of the hash, so that few wrong rows are visited. */
#pragma once
#include "operator/rows.h"

typedef struct {
    uint64_t *slots; /* 0 where empty. */
    size_t mask;
} Directory;

enum { POINTER_BITS = 48, CACHED_SLOTS = 1 << 14 /* A larger directory is worth prefetching. */ };

/* A slot is chosen by a hash's low bits and a radix partition by its highest; these lie between. */
static ALWAYS_INLINE uint64_t hash_salt(uint64_t hash) { return hash >> 40 << POINTER_BITS; }
static ALWAYS_INLINE uint64_t slot_of(uint64_t hash, const uint8_t *row) {
    return hash_salt(hash) | (uintptr_t)row;
}
static ALWAYS_INLINE RowPointer slot_row(uint64_t slot) {
    return (RowPointer)(uintptr_t)(slot & (((uint64_t)1 << POINTER_BITS) - 1));
}
static ALWAYS_INLINE bool slot_may_hold(uint64_t slot, uint64_t hash) {
    return (slot ^ hash_salt(hash)) >> POINTER_BITS == 0;
}

/* Slots for `rows` at a load of at most a half. */
static inline size_t directory_size_for(size_t rows) { return (size_t)2 << bits_to_hold(rows); }

/* Makes an empty directory of `size` slots, a power of two, in `memory`. */
MUST_USE Status directory_reset(Directory *directory, Pool *pool, Buffer *memory, size_t size,
                                Error *error);

typedef struct { /* One worker's scratch for looking up a batch. All but the lists are by position.
                  */
    uint64_t *hashes;
    size_t *slots;
    Row *pending, *candidates;
    Row *added; /* The rows that a RowMaker made. */
    size_t added_count;
} Lookup;

Lookup lookup_create(Compiler *compiler);

typedef struct { /* How a lookup makes the rows that it does not find. */
    RowPointer (*place)(void *context, uint64_t hash, Error *error);
    void *context;
    Arena *strings;
} RowMaker;

/* For the first `count` rows in lookup->pending, sets found[row] to the row with equal keys. Where
 * there is none it adds one, or without a `maker` sets NULL. */
MUST_USE Status directory_find(const Directory *directory, RowLayout *layout, Vector *const *keys,
                               size_t key_count, Lookup *lookup, size_t count,
                               const RowMaker *maker, RowPointer *found, Error *error);
