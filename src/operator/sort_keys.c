#include "operator/sort_keys.h"

#include <math.h>
#include <stdlib.h>

enum {
    BYTES_IN_STRING_WORD = 7, /* The eighth says how many of them there are, or that more follow. */
    LEAST_FOR_RADIX = 48,
    DEEPEST_WORD = 24, /* Rows that still tie are compared whole, which bounds the recursion. */
};

static const uint64_t SIGN = (uint64_t)1 << 63;

int sort_keys_compare(const SortKeys *keys, const uint8_t *left, const uint8_t *right) {
    FOR_EACH(order, keys->orders) {
        const RowColumn *column = &keys->layout->columns[order_index];
        const bool left_null = row_is_null(column, left), right_null = row_is_null(column, right);
        if (left_null != right_null) return left_null == order->order.nulls_first ? -1 : 1;
        int sign =
            left_null ? 0
                      : cells_compare(column->width, left + column->offset, right + column->offset);
        if (sign != 0) return (sign < 0) != order->order.descending ? -1 : 1;
    }
    return 0;
}

static ALWAYS_INLINE uint64_t word_of(Width width, const void *address, size_t index) {
    const Cell cell = cell_load(width, address);
    uint64_t word = 0;
    switch (width) {
    case WIDTH_8: return cell.byte;
    case WIDTH_32: return (uint64_t)(int64_t)cell.integer32 ^ SIGN;
    case WIDTH_64: return (uint64_t)cell.integer64 ^ SIGN;
    case WIDTH_128:
        return index == 0 ? (uint64_t)(cell.integer128 >> 64) ^ SIGN : (uint64_t)cell.integer128;
    case WIDTH_DOUBLE:
        memcpy(&word, &(double){cell.real + 0.0}, sizeof word);
        return isnan(cell.real) ? UINT64_MAX : (word & SIGN) != 0 ? ~word : word | SIGN;
    case WIDTH_STRING: {
        const size_t start = index * BYTES_IN_STRING_WORD, left = cell.string.size - start;
        memcpy(&word, string_data(&cell.string) + start, MIN(left, (size_t)BYTES_IN_STRING_WORD));
        return __builtin_bswap64(word) | MIN(left, (size_t)BYTES_IN_STRING_WORD + 1);
    }
    }
    UNREACHABLE();
}

static uint64_t direction_mask(const Expr *order) {
    return order->order.descending ? UINT64_MAX : 0;
}

uint64_t sort_prefix_of(Width width, const void *cell) { return word_of(width, cell, 0); }

uint64_t sort_keys_prefix(const SortKeys *keys, const uint8_t *row) {
    const RowColumn *column = &keys->layout->columns[0];
    const Expr *order = keys->orders.items[0];
    if (row_is_null(column, row)) return order->order.nulls_first ? 0 : UINT64_MAX;
    return word_of(column->width, row + column->offset, 0) ^ direction_mask(order);
}

static ALWAYS_INLINE void load_words(Width width, size_t offset, size_t index, uint64_t mask,
                                     SortEntry *entries, size_t count) {
    for (size_t at = 0; at < count; at++)
        entries[at].word = word_of(width, entries[at].row + offset, index) ^ mask;
}

static void insertion_sort(SortEntry *entries, size_t count) {
    for (size_t next = 1; next < count; next++) {
        const SortEntry moved = entries[next];
        size_t at = next;
        for (; at > 0 && entries[at - 1].word > moved.word; at--) entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

/* From the highest byte in which the words differ. */
static void sort_by_word(SortEntry *entries, SortEntry *spare, size_t count) {
    if (count < LEAST_FOR_RADIX) {
        insertion_sort(entries, count);
        return;
    }
    uint64_t least = entries[0].word, most = least;
    bool is_sorted = true;
    for (size_t at = 1; at < count; at++) {
        is_sorted &= entries[at].word >= most;
        least = MIN(least, entries[at].word);
        most = MAX(most, entries[at].word);
    }
    if (is_sorted) return;
    const int shift = MAX(56 - __builtin_clzll(most - least), 0);
    size_t ends[256] = {0};
    for (size_t at = 0; at < count; at++) ends[(entries[at].word - least) >> shift]++;
    for (size_t digit = 0, start = 0; digit < COUNT_OF(ends); digit++) {
        start += ends[digit];
        ends[digit] = start - ends[digit];
    }
    for (size_t at = 0; at < count; at++)
        spare[ends[(entries[at].word - least) >> shift]++] = entries[at];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t digit = 0, start = 0; shift > 0 && digit < COUNT_OF(ends); start = ends[digit++]) {
        sort_by_word(entries + start, spare, ends[digit] - start);
    }
}

static int compare_entries(const void *left, const void *right, void *keys) {
    const SortEntry *a = left, *b = right;
    int order = sort_keys_compare(keys, a->row, b->row);
    return order != 0 ? order : (a->word > b->word) - (a->word < b->word);
}

typedef struct { /* The first word in which some entries may differ. */
    size_t key, word, depth;
} Level;

static void sort_from(const SortKeys *keys, Level level, SortEntry *entries, SortEntry *spare,
                      size_t count);

static void sort_values(const SortKeys *keys, Level level, SortEntry *entries, SortEntry *spare,
                        size_t count) {
    const RowColumn *column = &keys->layout->columns[level.key];
    const uint64_t mask = direction_mask(keys->orders.items[level.key]);
    SPECIALIZE_WIDTH(column->width, , load_words, column->offset, level.word, mask, entries, count)
    sort_by_word(entries, spare, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const uint64_t word = entries[start].word;
        while (end < count && entries[end].word == word) end++;
        if (end - start == 1) continue;
        bool key_goes_on =
            (column->width == WIDTH_128 && level.word == 0) ||
            (column->width == WIDTH_STRING && (uint8_t)(word ^ mask) > BYTES_IN_STRING_WORD);
        Level next = {level.key + !key_goes_on, key_goes_on ? level.word + 1 : 0, level.depth + 1};
        sort_from(keys, next, entries + start, spare, end - start);
    }
}

static void sort_from(const SortKeys *keys, Level level, SortEntry *entries, SortEntry *spare,
                      size_t count) {
    if (count < 2 || level.key == keys->orders.count) return;
    if (level.depth > DEEPEST_WORD) {
        for (size_t at = 0; at < count; at++) entries[at].word = at;
        qsort_r(entries, count, sizeof *entries, compare_entries, (void *)keys);
        return;
    }
    const RowColumn *column = &keys->layout->columns[level.key];
    const bool nulls_first = keys->orders.items[level.key]->order.nulls_first;
    size_t nulls = 0;
    if (level.word == 0 && column_has_nulls(column)) {
        for (size_t at = 0; at < count; at++) {
            const bool is_null = row_is_null(column, entries[at].row);
            entries[at].word = is_null != nulls_first;
            nulls += is_null;
        }
        sort_by_word(entries, spare, count);
        sort_from(keys, (Level){level.key + 1, 0, level.depth + 1},
                  entries + (nulls_first ? 0 : count - nulls), spare, nulls);
    }
    sort_values(keys, level, entries + (nulls_first ? nulls : 0), spare, count - nulls);
}

void sort_entries(const SortKeys *keys, SortEntry *entries, SortEntry *spare, size_t count) {
    sort_from(keys, (Level){0}, entries, spare, count);
}
