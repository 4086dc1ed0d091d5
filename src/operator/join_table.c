#include "operator/join_table.h"

#include "column/selection.h"
#include "operator/budget.h"
#include "operator/sorted_index.h"

static Status table_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    const CollectorState *state = opaque;
    JoinTable *table = (JoinTable *)state->collector;
    TRY(collector_consume(opaque, in, next, error));
    KeyRange *ranges = table->ranges + state->worker * table->key_count;
    for (size_t key = 0; key < table->key_count; key++) {
        key_range_extend(table->collector.store.simd, &ranges[key], state->columns.results[key],
                         in->count);
    }
    return STATUS_OK;
}

/* A row with a null key is in no index. */
static size_t next_keyed_rows(const JoinTable *table, SpanCursor *cursor, RowPointer *rows) {
    for (size_t count; (count = span_cursor_next(cursor, rows)) > 0;) {
        for (size_t key = 0; key < table->key_count; key++) {
            const RowColumn *column = &table->collector.store.layout->columns[key];
            if (!column_has_nulls(column)) continue;
            size_t kept = 0;
            for (size_t row = 0; row < count; row++) {
                set_row_header(rows[row], 0);
                rows[kept] = rows[row];
                kept += !row_is_null(column, rows[row]);
            }
            count = kept;
        }
        if (count > 0) return count;
    }
    return 0;
}

enum { PREFETCH_DISTANCE = 16 };

static void insert_hashed(JoinTable *table, Directory directory, const RowPointer *rows,
                          size_t count) {
    const RowLayout *layout = table->collector.store.layout;
    uint64_t hashes[BATCH_ROWS];
    for (size_t key = 0; key < table->key_count; key++)
        rows_hash(&layout->columns[key], key == 0, rows, count, hashes);
    bool repeats = false;
    for (size_t row = 0; row < count; row++) {
        if (row + PREFETCH_DISTANCE < count)
            __builtin_prefetch(&directory.slots[hashes[row + PREFETCH_DISTANCE] & directory.mask],
                               1);
        for (size_t at = hashes[row];;) {
            uint64_t *slot = &directory.slots[at & directory.mask],
                     seen = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
            if (seen != 0 && !(slot_may_hold(seen, hashes[row]) &&
                               rows_equal(layout, table->key_count, slot_row(seen), rows[row]))) {
                at++;
                continue;
            }
            set_row_header(rows[row], (uintptr_t)slot_row(seen));
            repeats |= seen != 0;
            if (__atomic_compare_exchange_n(slot, &seen, slot_of(hashes[row], rows[row]), false,
                                            __ATOMIC_RELEASE, __ATOMIC_RELAXED))
                break;
        }
    }
    if (repeats) table->has_duplicates = true;
}

static Status index_span(void *self, size_t span, Error *error) {
    JoinTable *table = self;
    const RowStore *store = &table->collector.store;
    RowStore room = {0};
    SpanCursor cursor;
    const Status status = span_open(store, span, &room, &cursor, error);
    RowPointer rows[BATCH_ROWS];
    for (size_t count;
         status == STATUS_OK && (count = next_keyed_rows(table, &cursor, rows)) > 0;) {
        table->keyed_rows += count;
        for (size_t key = 0; key < table->key_count; key++) {
            if (table->filters[key].words != NULL)
                key_filter_add(&table->filters[key], &store->layout->columns[key], rows, count);
        }
        if (table->directories != NULL)
            insert_hashed(table, table->directories[store->spans[span].partition], rows, count);
    }
    row_store_release(&room);
    return status;
}

static ALWAYS_INLINE size_t rank_of(const uint64_t *words, const uint32_t *ranks, uint64_t bit) {
    return ranks[bit / 64] +
           (size_t)__builtin_popcountll(words[bit / 64] & (((uint64_t)1 << bit % 64) - 1));
}

static ALWAYS_INLINE void insert_dense_body(const JoinTable *table, const RowPointer *rows,
                                            size_t count) {
    const KeyFilter keys = table->filters[0];
    const RowColumn *column = &table->collector.store.layout->columns[0];
    const bool chains = table->has_duplicates;
    for (size_t row = 0; row < count; row++) {
        RowPointer *head = &table->heads[rank_of(
            keys.words, table->ranks, key_filter_bit(&keys, row_integer(column, rows[row])))];
        set_row_header(rows[row],
                       chains ? (uintptr_t)__atomic_exchange_n(head, rows[row], __ATOMIC_RELAXED)
                              : 0);
        if (!chains) *head = rows[row];
    }
}
SIMD_VOID_KERNEL(insert_dense, (const JoinTable *table, const RowPointer *rows, size_t count),
                 (table, rows, count))

static Status fill_dense_index(void *self, size_t span, Error *error) {
    (void)error;
    const JoinTable *table = self;
    SpanCursor cursor = span_cursor(&table->collector.store, span);
    RowPointer rows[BATCH_ROWS];
    for (size_t count; (count = next_keyed_rows(table, &cursor, rows)) > 0;)
        insert_dense(table->collector.store.simd, table, rows, count);
    return STATUS_OK;
}

static ALWAYS_INLINE size_t count_ranks_body(const uint64_t *words, size_t count, uint32_t *ranks) {
    size_t total = 0;
    for (size_t word = 0; word < count; word++) {
        ranks[word] = (uint32_t)total;
        total += (size_t)__builtin_popcountll(words[word]);
    }
    return total;
}
SIMD_KERNEL(size_t, count_ranks, (const uint64_t *words, size_t count, uint32_t *ranks),
            (words, count, ranks))

static bool is_for_merge(const JoinTable *table) { return table->sorter.keys.orders.count > 0; }

/* A merge join gives a key's rows in the order in which they came, which only a sort keeps. */
static Status sort_rows(JoinTable *table, Round *next, Error *error) {
    pool_release(table->collector.store.pool, &table->filters[0].memory);
    table->filters[0].words = NULL;
    arena_release(&table->index_memory);
    table->kind = INDEX_SORTED;
    table->has_duplicates = true;
    return sorter_start(&table->sorter, next, error);
}

static Status rank_keys(void *self, Round *next, Error *error) {
    JoinTable *table = self;
    const KeyFilter *keys = &table->filters[0];
    table->ranks =
        arena_allocate(&table->index_memory, keys->word_count * sizeof(uint32_t), 8, error);
    if (table->ranks == NULL) return STATUS_ERROR;
    const size_t distinct =
        count_ranks(table->collector.store.simd, keys->words, keys->word_count, table->ranks);
    table->has_duplicates = distinct < table->keyed_rows;
    if (table->has_duplicates && is_for_merge(table)) return sort_rows(table, next, error);
    table->heads =
        arena_allocate(&table->index_memory, (distinct + 1) * sizeof(RowPointer), 8, error);
    if (table->heads == NULL) return STATUS_ERROR;
    if (table->has_duplicates) memset(table->heads, 0, distinct * sizeof(RowPointer));
    table->heads[distinct] = NULL;
    *next = (Round){table, table->collector.store.span_count, fill_dense_index, NULL};
    return STATUS_OK;
}

static Status make_directories(JoinTable *table, Error *error) {
    const RowStore *store = &table->collector.store;
    table->directories =
        arena_allocate(&table->index_memory, store->partitions * sizeof(Directory), 8, error);
    if (table->directories == NULL) return STATUS_ERROR;
    size_t total = 0;
    for (size_t partition = 0, span = 0; partition < store->partitions; partition++) {
        size_t rows = 0;
        for (; span < store->span_count && store->spans[span].partition == partition; span++)
            rows += store->spans[span].rows;
        table->directories[partition].mask = directory_size_for(rows) - 1;
        total += directory_size_for(rows);
    }
    TRY(pool_acquire(store->pool, total * sizeof(uint64_t), &table->slot_memory, error));
    uint64_t *slots = memset(table->slot_memory.data, 0, total * sizeof(uint64_t));
    for (size_t partition = 0; partition < store->partitions; partition++) {
        table->directories[partition].slots = slots;
        slots += table->directories[partition].mask + 1;
    }
    return STATUS_OK;
}

static Status chain_span(void *self, size_t span, Error *error) {
    (void)error;
    const RowStore *store = &((const JoinTable *)self)->collector.store;
    SpanCursor cursor = span_cursor(store, span);
    RowPointer rows[BATCH_ROWS];
    for (size_t count; (count = span_cursor_next(&cursor, rows)) > 0;) {
        for (size_t row = 1; row < count; row++)
            set_row_header(rows[row - 1], (uintptr_t)rows[row]);
        RowPointer after = cursor.run < cursor.end
                               ? cursor.run->rows + cursor.done * cursor.row_size
                           : span + 1 < store->span_count ? store->spans[span + 1].runs->rows
                                                          : NULL;
        set_row_header(rows[count - 1], (uintptr_t)after);
    }
    return STATUS_OK;
}

static void merge_ranges(JoinTable *table) {
    const RowStore *store = &table->collector.store;
    for (size_t key = 0; key < table->key_count; key++) {
        KeyFilter *filter = &table->filters[key];
        *filter = (KeyFilter){.has_range = width_has_range(store->layout->columns[key].width),
                              .range = EMPTY_RANGE};
        for (size_t worker = 0; worker < store->writer_count; worker++) {
            const KeyRange own = table->ranges[worker * table->key_count + key];
            filter->range =
                (KeyRange){MIN(filter->range.min, own.min), MAX(filter->range.max, own.max)};
        }
    }
}

static Status make_filters(JoinTable *table, size_t most_bytes, Error *error) {
    const RowStore *store = &table->collector.store;
    for (uint64_t keys = table->filtering_keys; keys != 0; keys &= keys - 1) {
        TRY(key_filter_make(&table->filters[__builtin_ctzll(keys)], store->pool, store->rows,
                            most_bytes, error));
    }
    return STATUS_OK;
}

static void classify(void *context, uint32_t partition, uint32_t pieces, size_t position,
                     const RowPointer *rows, size_t count, uint32_t *out) {
    (void)partition, (void)position;
    const JoinTable *table = context;
    uint64_t hashes[BATCH_ROWS];
    for (size_t key = 0; key < table->key_count; key++)
        rows_hash(&table->collector.store.layout->columns[key], key == 0, rows, count, hashes);
    for (size_t row = 0; row < count; row++) out[row] = piece_of_hash(hashes[row], pieces);
}

static Status cut_into_pieces(void *self, Round *next, Error *error) {
    JoinTable *table = self;
    table->pieces = (Pieces){classify, .context = table};
    TRY(pieces_plan(&table->pieces, &table->collector.store, INDEX_BYTES_A_ROW,
                    table->key_count == 0, error));
    pieces_deal(&table->pieces, next);
    return STATUS_OK;
}

/* Its filters still keep the streamed rows that cannot match off the disk. */
static Status finish_spilled(JoinTable *table, Round *next, Error *error) {
    const RowStore *store = &table->collector.store;
    if (table->filtering_keys == 0) table->keyed_rows = store->rows;
    *next = (Round){table, table->filtering_keys != 0 ? store->span_count : 0, index_span,
                    cut_into_pieces};
    return make_filters(table, budget_of_piece(store->runtime) / 2, error);
}

static bool suits_dense_index(const JoinTable *table) {
    const RowStore *store = &table->collector.store;
    if (table->key_count != 1 || table->repeats_rows) return false;
    const KeyFilter *keys = &table->filters[0];
    return keys->has_range && key_range_suits_bitmap(keys->range, store->rows) &&
           key_bitmap_bytes(keys->range) <=
               MAX(store->rows * INDEX_BYTES_A_ROW / 2, budget_of_piece(store->runtime) / 4);
}

static Status start_index(JoinTable *table, Round *next, Error *error) {
    const bool is_chain = table->kind == INDEX_NONE;
    table->has_duplicates = is_chain;
    *next = (Round){table, table->collector.store.span_count, is_chain ? chain_span : index_span,
                    table->kind == INDEX_DENSE ? rank_keys : NULL};
    return table->kind == INDEX_HASHED ? make_directories(table, error) : STATUS_OK;
}

static Status table_finish(void *self, Round *next, Error *error) {
    JoinTable *table = self;
    RowStore *store = &table->collector.store;
    TRY(row_store_seal(store, ALL_ROWS, SPAN_ROWS, error));
    table->is_empty = store->rows == 0;
    merge_ranges(table);
    if (store->is_spilled) return finish_spilled(table, next, error);
    if (suits_dense_index(table)) {
        table->kind = INDEX_DENSE;
        table->filtering_keys = 1;
    } else if (is_for_merge(table)) {
        return sort_rows(table, next, error);
    }
    TRY(make_filters(
        table, table->kind == INDEX_DENSE ? SIZE_MAX : budget_of_piece(store->runtime) / 2, error));
    return start_index(table, next, error);
}

static void table_release(Sink *sink) {
    JoinTable *table = (JoinTable *)sink;
    Pool *pool = table->collector.store.pool;
    for (size_t key = 0; key < table->key_count; key++)
        pool_release(pool, &table->filters[key].memory);
    pool_release(pool, &table->slot_memory);
    arena_release(&table->index_memory);
    sorter_release(&table->sorter);
    pieces_release(&table->pieces);
    row_store_release(&table->collector.store);
}

static const StageStatistics *table_statistics(Compiler *compiler, const Sink *sink) {
    const JoinTable *table = (const JoinTable *)sink;
    StageStatistics *statistics = row_store_statistics(compiler, &table->collector.store);
    statistics->has_null_key = false;
    for (size_t key = 0; key < table->key_count; key++)
        statistics->has_null_key |= column_has_nulls(&table->collector.store.layout->columns[key]);
    return statistics;
}

static void warn_if_spilled(Compiler *compiler, const Sink *sink) {
    const RowStore *store = &((const JoinTable *)sink)->collector.store;
    if (!store->is_spilled) return;
    compiler_warn(compiler, "BROADCAST_TOO_LARGE",
                  "A broadcast of %zu rows takes %.1f MiB, which did not fit beside the rest under "
                  "hibana.memory.limit (%.1f MiB). It went on as a partitioned join, on disk.",
                  store->rows, (double)(store->bytes + store->rows * INDEX_BYTES_A_ROW) / (1 << 20),
                  (double)store->pool->memory->limit / (1 << 20));
}

JoinTable *join_table_for_blocks(Compiler *compiler, const JoinTable *whole) {
    const RowStore *store = &whole->collector.store;
    return CLONE(
        compiler, JoinTable,
        .collector = {{.release = table_release}, row_store_like(store, 1), whole->collector.input},
        .key_count = whole->key_count, .filters = NEW_ARRAY(compiler, KeyFilter, whole->key_count),
        .kind = whole->key_count > 0 ? INDEX_HASHED : INDEX_NONE, .index_memory.pool = store->pool);
}

Status join_table_load(JoinTable *block, const JoinTable *whole, size_t first_span, size_t end_span,
                       Error *error) {
    table_release(&block->collector.sink);
    TRY(row_store_load(&whole->collector.store, first_span, end_span, &block->collector.store,
                       error));
    Round round;
    TRY(start_index(block, &round, error));
    for (size_t task = 0; task < round.tasks; task++) TRY(round.run(block, task, error));
    return STATUS_OK;
}

Sink *join_table_sink(Compiler *compiler, const Runtime *runtime, const JoinTableOptions *options) {
    const size_t keys = options->keys.count;
    JoinTable *table = CLONE(
        compiler, JoinTable, .key_count = keys, .filtering_keys = options->filtering_keys,
        .repeats_rows = options->repeats_rows, .filters = NEW_ARRAY(compiler, KeyFilter, keys),
        .ranges = NEW_ARRAY(compiler, KeyRange, keys * runtime->workers),
        .kind = keys > 0 ? INDEX_HASHED : INDEX_NONE, .index_memory.pool = runtime->pool);
    for (size_t index = 0; index < keys * runtime->workers; index++)
        table->ranges[index] = EMPTY_RANGE;
    Collector *collector = &table->collector;
    collector_init(collector, compiler, runtime, options->keys, options->input, sizeof(uintptr_t),
                   options->partitions);
    row_store_allow_spill(&collector->store, compiler, &collector->sink.node, INDEX_BYTES_A_ROW);
    if (options->is_broadcast) collector->sink.warn = warn_if_spilled;
    collector->sink.consume = table_consume;
    collector->sink.finish = table_finish;
    collector->sink.release = table_release;
    collector->sink.statistics = table_statistics;
    table->sorter = (Sorter){.store = &collector->store,
                             .keys = {collector->store.layout, options->orders},
                             .after_sorting = sorted_index_chain};
    return &collector->sink;
}

static ALWAYS_INLINE void find_ranked(Width width, const JoinTable *table, const void *values,
                                      size_t count, bool gives_ranks, RowPointer *restrict out) {
    const KeyFilter keys = table->filters[0];
    const uint32_t *ranks = table->ranks;
    const RowPointer *heads = table->heads;
    for (size_t row = 0; row < count; row++) {
        const uint64_t bit = key_filter_bit(&keys, (int64_t)load_integer(width, values, row));
        const size_t rank = rank_of(keys.words, ranks, bit);
        out[row] = (RowPointer)((gives_ranks ? rank + 1 : (uintptr_t)heads[rank]) &
                                -(uintptr_t)bit_is_set(keys.words, bit));
    }
}

static ALWAYS_INLINE void find_dense_body(const JoinTable *table, const Vector *key, size_t count,
                                          bool gives_ranks, RowPointer *out) {
    if (key->width == WIDTH_32) find_ranked(WIDTH_32, table, key->values, count, gives_ranks, out);
    if (key->width == WIDTH_64) find_ranked(WIDTH_64, table, key->values, count, gives_ranks, out);
}
SIMD_VOID_KERNEL(find_dense,
                 (const JoinTable *table, const Vector *key, size_t count, bool gives_ranks,
                  RowPointer *out),
                 (table, key, count, gives_ranks, out))

void join_table_find_ranks(const JoinTable *table, const Batch *keys, RowPointer *ranks) {
    find_dense(table->collector.store.simd, table, keys->columns[0], keys->count, true, ranks);
    FOR_EACH_NULL(row, keys->columns[0]->validity, keys->count) ranks[row] = NULL;
}

Status join_table_find(const JoinTable *table, TableCursor *cursor, const Batch *keys,
                       RowPointer *heads, Error *error) {
    const RowStore *store = &table->collector.store;
    switch (table->kind) {
    case INDEX_DENSE:
        find_dense(store->simd, table, keys->columns[0], keys->count, false, heads);
        break;
    case INDEX_SORTED: sorted_index_find(table, cursor, keys, heads); break;
    case INDEX_HASHED:
        selection_of_all(keys->count, cursor->lookup.pending);
        TRY(directory_find(&table->directories[store->partitions > 1 ? keys->partition : 0],
                           store->layout, keys->columns, table->key_count, &cursor->lookup,
                           keys->count, NULL, heads, error));
        break;
    case INDEX_NONE:
        for (size_t row = 0; row < keys->count; row++)
            heads[row] = store->rows > 0 ? store->spans[0].runs->rows : NULL;
        break;
    }
    for (size_t key = 0; key < table->key_count; key++) {
        FOR_EACH_NULL(row, keys->columns[key]->validity, keys->count) heads[row] = NULL;
    }
    return STATUS_OK;
}
