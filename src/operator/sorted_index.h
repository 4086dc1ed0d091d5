/* operator/sorted_index.h: the index of a join table whose keys are sought in ascending order. */
#pragma once
#include "operator/join_table.h"

/* Links the rows of equal keys, in a bucket that has been sorted. */
void sorted_index_chain(const SortKeys *keys, SortEntry *entries, size_t count);

/* As join_table_find, but it leaves the heads of null keys as they are. */
void sorted_index_find(const JoinTable *table, TableCursor *cursor, const Batch *keys,
                       RowPointer *heads);
