#include "operator/exchange.h"

#include "column/hash.h"
#include "function/number/random.h"
#include "operator/range_bounds.h"
#include "operator/row_spill.h"

typedef struct {
    Sink sink;
    RowStore store;
    ExprList keys;
    bool deals_in_turn;
    NodeId bounds; /* Or 0. */
    Limit limit;
    _Atomic uint64_t rows;
} ExchangeSink;

typedef struct {
    ExchangeSink *exchange;
    RowWriter *writer;
    Projection keys;
    KeyRows *ordered_keys; /* In their place, where there are bounds. */
    uint32_t *partitions;
    RowPointer *pointers;
    uint64_t rows;
} ExchangeState;

static void *exchange_open(Sink *sink, Worker *worker) {
    ExchangeSink *self = (ExchangeSink *)sink;
    Compiler *compiler = &worker->compiler;
    return CLONE(
        compiler, ExchangeState, .exchange = self, .writer = &self->store.writers[worker->index],
        .keys =
            projection_compile(&worker->evaluator, self->bounds == 0 ? self->keys : (ExprList){0},
                               self->store.columns),
        .ordered_keys = self->bounds != 0
                            ? key_rows_create(worker, expr_order_keys(compiler, self->keys),
                                              self->store.columns)
                            : NULL,
        .partitions = compiler_scratch(compiler, BATCH_ROWS * sizeof(uint32_t)),
        .pointers = row_pointers_create(compiler));
}

/* Spark's first partition for an input partition's rows: one draw of its xorshift generator. */
static uint32_t round_robin_start(uint32_t input, uint32_t partitions) {
    XorShift random = xorshift_seeded(input);
    const uint64_t drawn = xorshift_bits(&random, 31);
    return (uint32_t)((partitions & (partitions - 1)) == 0 ? partitions * drawn >> 31
                                                           : drawn % partitions);
}

static Status choose_partitions(ExchangeState *state, const Batch *in, uint32_t *restrict out,
                                Error *error) {
    const uint32_t partitions = (uint32_t)state->exchange->store.partitions;
    const SimdLevel simd = state->exchange->store.simd;
    if (state->ordered_keys != NULL) {
        TRY(key_rows_write(state->ordered_keys, in, error));
        range_bounds_place(state->exchange->store.runtime->slots[state->exchange->bounds],
                           state->ordered_keys, in->count, out);
        return STATUS_OK;
    }
    if (state->exchange->deals_in_turn) {
        const uint64_t first = round_robin_start(in->partition, partitions) + in->first_row + 1;
        for (size_t row = 0; row < in->count; row++)
            out[row] = (uint32_t)((first + row) % partitions);
        return STATUS_OK;
    }
    for (size_t row = 0; row < in->count; row++) out[row] = SPARK_HASH_SEED;
    TRY(projection_run_wide(&state->keys, in, error));
    for (size_t key = 0; key < state->keys.count; key++)
        spark_hash_update(simd, state->keys.results[key], in->count, out);
    spark_place(simd, out, in->count, partitions);
    return STATUS_OK;
}

static Status exchange_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    enum { PREFETCH_BYTES = 128 };
    (void)next;
    ExchangeState *state = opaque;
    RowStore *store = &state->exchange->store;
    TRY(row_writer_relieve(store, state->writer, error));
    TRY(choose_partitions(state, in, state->partitions, error));
    state->writer->origin = in->partition;
    for (size_t row = 0; row < in->count; row++) {
        state->pointers[row] =
            row_writer_place(state->writer, state->partitions[row], in->morsel, error);
        if (state->pointers[row] == NULL) return STATUS_ERROR;
        /* The processor does not follow so many streams of writes by itself. */
        __builtin_prefetch(state->pointers[row] + PREFETCH_BYTES, 1);
    }
    for (size_t column = 0; column < store->layout->count; column++)
        vector_widen(in->columns[column], in->count);
    return rows_write(store->layout, in->columns, NULL, in->count, state->pointers,
                      &state->writer->strings, error);
}

/* Morsels are claimed in order, so once enough rows have come from any of them, the first rows lie
 * in morsels that have been claimed. A worker that gave enough can add none of them. */
static Status limit_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    ExchangeState *state = opaque;
    ExchangeSink *self = state->exchange;
    const uint64_t needed = (uint64_t)limit_end(self->limit);
    state->rows += in->count;
    if (state->rows >= needed) *next = STEP_FINISHED;
    if (atomic_fetch_add(&self->rows, in->count) + in->count >= needed)
        self->sink.is_satisfied = true;
    return exchange_consume(state, in, next, error);
}

static Status exchange_finish(void *opaque, Round *next, Error *error) {
    (void)next;
    ExchangeSink *self = opaque;
    return row_store_seal(&self->store, self->limit, SPAN_ROWS, error);
}

static void exchange_release(Sink *sink) { row_store_release(&((ExchangeSink *)sink)->store); }

static const StageStatistics *exchange_statistics(Compiler *compiler, const Sink *sink) {
    return row_store_statistics(compiler, &((const ExchangeSink *)sink)->store);
}

Sink *exchange_sink(Compiler *compiler, const Runtime *runtime, const Partitioning *target,
                    ExprList input) {
    ExchangeSink *self =
        CLONE(compiler, ExchangeSink, .keys = target->exprs,
              .deals_in_turn = target->kind == PARTITIONING_ROUND_ROBIN, .limit = ALL_ROWS,
              .sink = {.open = exchange_open,
                       .consume = exchange_consume,
                       .finish = exchange_finish,
                       .release = exchange_release,
                       .statistics = exchange_statistics});
    row_store_init(&self->store, compiler, runtime, input, row_layout_create(compiler, 0, input, 0),
                   (size_t)target->count);
    row_store_allow_spill(&self->store, compiler, &self->sink.node, 0);
    /* On a cluster, a task that runs again must give its rows in the same order. */
    self->store.spill->may_reorder = target->count > 1 && runtime->share.count == 0;
    return &self->sink;
}

Sink *bounded_exchange_sink(Compiler *compiler, const Runtime *runtime, const Partitioning *target,
                            ExprList input, NodeId bounds) {
    Sink *sink = exchange_sink(compiler, runtime, target, input);
    ((ExchangeSink *)sink)->bounds = bounds;
    return sink;
}

Sink *limit_sink(Compiler *compiler, const Runtime *runtime, Limit limit, ExprList input) {
    ExchangeSink *self =
        (ExchangeSink *)exchange_sink(compiler, runtime, partitioning_single(compiler), input);
    self->limit = limit;
    self->sink.consume = limit_consume;
    return &self->sink;
}

typedef struct {
    SlotSource base;
    ReadRangeList ranges;
    RowStore view;
    const RowStore *store;
} ExchangeSource;

typedef struct {
    const RowStore *store;
    RowReader reader;
    RowPointer *pointers;
    SpanCursor cursor;
    RowStore room;
} ReadState;

static Status read_start(void *opaque, Round *next, Error *error) {
    (void)next;
    ExchangeSource *self = opaque;
    const RowStore *written = &((const ExchangeSink *)slot_source_sink(&self->base.source))->store;
    if (self->ranges.count > 0) TRY(row_store_view(written, self->ranges, &self->view, error));
    self->store = self->ranges.count > 0 ? &self->view : written;
    self->base.source.morsels = self->store->span_count;
    return STATUS_OK;
}

static void read_release(Source *source) { row_store_release(&((ExchangeSource *)source)->view); }

static void *read_open(const Source *source, Worker *worker) {
    const RowStore *store = ((const ExchangeSource *)source)->store;
    Compiler *compiler = &worker->compiler;
    return CLONE(compiler, ReadState, .store = store,
                 .reader =
                     row_reader_create(compiler, store->layout, store->columns, store->columns),
                 .pointers = row_pointers_create(compiler));
}

static Status read_seek(void *opaque, size_t morsel, uint32_t *partition, Error *error) {
    ReadState *state = opaque;
    *partition = state->store->spans[morsel].partition;
    return span_open(state->store, morsel, &state->room, &state->cursor, error);
}

static void read_close(void *state) { row_store_release(&((ReadState *)state)->room); }

static Status read_next(void *opaque, Batch *out, Error *error) {
    (void)error;
    ReadState *state = opaque;
    out->count = span_cursor_next(&state->cursor, state->pointers);
    out->columns = state->reader.vectors;
    row_reader_point(&state->reader, state->pointers);
    return STATUS_OK;
}

Source *exchange_source(Compiler *compiler, const Runtime *runtime, NodeId slot,
                        ReadRangeList ranges) {
    const Source source = {.start = read_start,
                           .open = read_open,
                           .seek = read_seek,
                           .next = read_next,
                           .close = read_close,
                           .release = read_release};
    return &CLONE(compiler, ExchangeSource, {source, runtime, .slot = slot}, .ranges = ranges)
                ->base.source;
}
