#include "operator/directory.h"

#include "column/hash.h"
#include "column/selection.h"

Status directory_reset(Directory *directory, Pool *pool, Buffer *memory, size_t size,
                       Error *error) {
    TRY(pool_reserve(pool, memory, size * sizeof(uint64_t), 0, error));
    *directory = (Directory){memset(memory->data, 0, size * sizeof(uint64_t)), size - 1};
    return STATUS_OK;
}

Lookup lookup_create(Compiler *compiler) {
    return (Lookup){.hashes = compiler_scratch(compiler, BATCH_ROWS * sizeof(uint64_t)),
                    .slots = compiler_scratch(compiler, BATCH_ROWS * sizeof(size_t)),
                    .pending = selection_create(compiler),
                    .candidates = selection_create(compiler),
                    .added = selection_create(compiler)};
}

/* Each pass takes the pending rows to their next empty or likely slot, and then compares the keys
 * of all the likely ones a column at a time. */
Status directory_find(const Directory *directory, RowLayout *layout, Vector *const *keys,
                      size_t key_count, Lookup *lookup, size_t count, const RowMaker *maker,
                      RowPointer *found, Error *error) {
    enum { PREFETCH_DISTANCE = 24 };
    const Lookup at = *lookup;
    uint64_t *const slots = directory->slots;
    const size_t mask = directory->mask;
    for (size_t key = 0; key < key_count; key++)
        hash_key(keys[key], key == 0, at.pending, count, at.hashes);
    lookup->added_count = 0;
    for (bool is_first = true; count > 0; is_first = false) {
        const size_t prefetched =
            mask >= CACHED_SLOTS && count > PREFETCH_DISTANCE ? count - PREFETCH_DISTANCE : 0;
        size_t candidates = 0, added = 0;
        Row *const newly_added = at.added + lookup->added_count;
        for (size_t index = 0; index < count; index++) {
            if (index < prefetched)
                __builtin_prefetch(&slots[at.hashes[at.pending[index + PREFETCH_DISTANCE]] & mask]);
            const Row row = at.pending[index];
            const uint64_t hash = at.hashes[row];
            size_t slot = (is_first ? hash : at.slots[row] + 1) & mask;
            while (slots[slot] != 0 && !slot_may_hold(slots[slot], hash)) slot = (slot + 1) & mask;
            at.slots[row] = slot;
            found[row] = slot_row(slots[slot]);
            if (found[row] != NULL) {
                __builtin_prefetch(found[row]);
                at.candidates[candidates++] = row;
            } else if (maker != NULL) {
                found[row] = maker->place(maker->context, hash, error);
                if (found[row] == NULL) return STATUS_ERROR;
                slots[slot] = slot_of(hash, found[row]);
                newly_added[added++] = row;
            }
        }
        if (maker != NULL)
            TRY(rows_write(layout, keys, newly_added, added, found, maker->strings, error));
        lookup->added_count += added;
        count = candidates -
                rows_match(layout, keys, key_count, found, at.candidates, candidates, at.pending);
    }
    return STATUS_OK;
}
