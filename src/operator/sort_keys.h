/* operator/sort_keys.h: orders rows by their first columns.
 *
 * Each key is read as a series of 64-bit words that compare as it does. Entries are radix-sorted by
 * one word, and only those that tie go on to the next. */
#pragma once
#include "operator/rows.h"

typedef struct {
    const RowLayout *layout;
    ExprList orders; /* One for each of the layout's first columns. */
} SortKeys;

typedef struct {
    uint64_t word; /* Scratch. */
    RowPointer row;
} SortEntry;

int sort_keys_compare(const SortKeys *keys, const uint8_t *left, const uint8_t *right);
/* Where two rows' prefixes differ, they compare as the rows do. */
uint64_t sort_keys_prefix(const SortKeys *keys, const uint8_t *row);
/* The prefix of a row whose first key, in ascending order, is this value. */
uint64_t sort_prefix_of(Width width, const void *cell);
/* Stable. `spare` is scratch of the same size. */
void sort_entries(const SortKeys *keys, SortEntry *entries, SortEntry *spare, size_t count);
