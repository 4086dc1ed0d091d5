#include "operator/sorted_index.h"

/* Also leaves each entry its prefix, so that a merge seldom has to visit the rows. */
void sorted_index_chain(const SortKeys *keys, SortEntry *entries, size_t count) {
    for (size_t at = count; at-- > 0;) {
        SortEntry *entry = &entries[at];
        entry->word = sort_keys_first_word(keys, entry->row);
        bool goes_on = at + 1 < count && entry->word == entry[1].word &&
                       rows_equal(keys->layout, keys->orders.count, entry->row, entry[1].row);
        set_row_header(entry->row, goes_on ? (uintptr_t)entry[1].row : 0);
    }
}

/* Null keys sort first. */
static ALWAYS_INLINE int compare_with_keys(const JoinTable *table, const uint8_t *stored,
                                           const Batch *keys, size_t row) {
    for (size_t key = 0; key < table->key_count; key++) {
        const RowColumn *column = &table->collector.store.layout->columns[key];
        if (row_is_null(column, stored)) return -1;
        int order = cells_compare(column->width, stored + column->offset,
                                  cell_at(column->width, keys->columns[key]->values, row));
        if (order != 0) return order;
    }
    return 0;
}

static bool has_null_key(const JoinTable *table, const Batch *keys, size_t row) {
    for (size_t key = 0; key < table->key_count; key++) {
        if (!vector_is_valid(keys->columns[key], row)) return true;
    }
    return false;
}

typedef struct {
    const JoinTable *table;
    const Batch *keys;
    bool prefix_decides;
    size_t row;
    uint64_t prefix;
} Sought;

static ALWAYS_INLINE int compare_entry(const SortEntry *entry, const Sought *sought) {
    if (entry->word != sought->prefix) return entry->word < sought->prefix ? -1 : 1;
    return sought->prefix_decides
               ? 0
               : compare_with_keys(sought->table, entry->row, sought->keys, sought->row);
}

/* The first entry from `at` on that is not less. Steps grow while they fall short, so a morsel
 * finds its place as quickly as the next key. */
static ALWAYS_INLINE size_t skip_less(const SortEntry *entries, size_t at, size_t end,
                                      const Sought *sought) {
    enum { NEAR = 4 };
    if (at + NEAR <=
        end) { /* The next key is mostly near, at a distance that no branch could predict. */
        const SortEntry *near = entries + at;
        for (size_t index = 0; index < NEAR; index++) at += near[index].word < sought->prefix;
    }
    while (at < end && compare_entry(&entries[at], sought) < 0) {
        size_t step = 1;
        while (at + 2 * step < end && compare_entry(&entries[at + 2 * step], sought) < 0) step *= 2;
        at += step;
    }
    return at;
}

void sorted_index_find(const JoinTable *table, TableCursor *cursor, const Batch *keys,
                       RowPointer *heads) {
    const Sorter *sorter = &table->sorter;
    const RowColumn *first = &sorter->store->layout->columns[0];
    const bool is_partitioned = sorter->store->partitions > 1;
    const size_t end =
        sorter->bucket_starts[is_partitioned ? keys->partition + 1 : sorter->bucket_count];
    size_t at =
        keys->morsel == cursor->morsel ? cursor->merged : sorter->bucket_starts[keys->partition];
    Sought sought = {table, keys,
                     .prefix_decides = table->key_count == 1 && width_has_range(first->width) &&
                                       !column_has_nulls(first)};
    for (; sought.row < keys->count; sought.row++) {
        if (has_null_key(table, keys, sought.row)) continue;
        sought.prefix = sort_word_of(
            first->width, cell_at(first->width, keys->columns[0]->values, sought.row), 0);
        at = skip_less(sorter->entries, at, end, &sought);
        heads[sought.row] = at < end && compare_entry(&sorter->entries[at], &sought) == 0
                                ? sorter->entries[at].row
                                : NULL;
        __builtin_prefetch(heads[sought.row]);
    }
    cursor->morsel = keys->morsel;
    cursor->merged = at;
}
