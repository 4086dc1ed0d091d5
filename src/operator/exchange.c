#include "operator/exchange.h"

#include "column/hash.h"
#include "operator/row_store.h"

typedef struct {
    Sink sink;
    RowStore store;
    ExprList keys;
    Limit limit;
    _Atomic uint64_t rows;
} Exchange;

typedef struct {
    Exchange *exchange;
    RowWriter *writer;
    Projection keys;
    uint32_t *hashes;
    RowPointer *pointers;
    uint64_t morsel, rows_of_morsel;
} ExchangeState;

static void *exchange_open(Sink *sink, Worker *worker) {
    Exchange *self = (Exchange *)sink;
    Compiler *compiler = &worker->compiler;
    return CLONE(compiler, ExchangeState, .exchange = self,
                 .writer = &self->store.writers[worker->index],
                 .keys = projection_compile(&worker->evaluator, self->keys, self->store.columns),
                 .hashes = compiler_scratch(compiler, BATCH_ROWS * sizeof(uint32_t)),
                 .pointers = row_pointers_create(compiler));
}

static Status exchange_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    (void)next;
    ExchangeState *state = opaque;
    RowStore *store = &state->exchange->store;
    for (size_t row = 0; row < in->count; row++) state->hashes[row] = SPARK_HASH_SEED;
    TRY(projection_run_wide(&state->keys, in, error));
    for (size_t key = 0; key < state->keys.count; key++)
        spark_hash_update(state->keys.results[key], in->count, state->hashes);
    const int32_t partitions = (int32_t)store->partitions;
    for (size_t row = 0; row < in->count; row++) {
        int32_t remainder = (int32_t)state->hashes[row] % partitions;
        state->pointers[row] = row_writer_place(
            state->writer, (uint32_t)(remainder < 0 ? remainder + partitions : remainder),
            in->morsel, error);
        if (state->pointers[row] == NULL) return STATUS_ERROR;
    }
    for (size_t column = 0; column < store->layout->count; column++)
        vector_widen(in->columns[column], in->count);
    return rows_write(store->layout, in->columns, NULL, in->count, state->pointers,
                      &state->writer->strings, error);
}

/* Morsels begin in order, so once enough rows have come from any of them, the first rows lie in
 * morsels that have begun. */
static Status limit_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    ExchangeState *state = opaque;
    Exchange *self = state->exchange;
    const uint64_t needed = (uint64_t)limit_end(self->limit);
    state->rows_of_morsel = (in->morsel == state->morsel ? state->rows_of_morsel : 0) + in->count;
    state->morsel = in->morsel;
    if (state->rows_of_morsel >= needed) *next = STEP_FINISHED;
    if (atomic_fetch_add(&self->rows, in->count) + in->count >= needed)
        self->sink.is_satisfied = true;
    return exchange_consume(state, in, next, error);
}

static Status exchange_finish(void *opaque, Round *next, Error *error) {
    (void)next;
    Exchange *self = opaque;
    return row_store_seal(&self->store, self->limit, SPAN_ROWS, error);
}

static void exchange_release(Sink *sink) { row_store_release(&((Exchange *)sink)->store); }

Sink *exchange_sink(Compiler *compiler, const Runtime *runtime, const Partitioning *target,
                    ExprList input) {
    Exchange *self = CLONE(compiler, Exchange, .keys = target->exprs, .limit = ALL_ROWS,
                           .sink = {.open = exchange_open,
                                    .consume = exchange_consume,
                                    .finish = exchange_finish,
                                    .release = exchange_release});
    row_store_init(&self->store, compiler, runtime, input, row_layout_create(compiler, 0, input, 0),
                   (size_t)target->count);
    return &self->sink;
}

Sink *limit_sink(Compiler *compiler, const Runtime *runtime, Limit limit, ExprList input) {
    Exchange *self =
        (Exchange *)exchange_sink(compiler, runtime, partitioning_single(compiler), input);
    self->limit = limit;
    self->sink.consume = limit_consume;
    return &self->sink;
}

typedef struct {
    const RowStore *store;
    RowReader reader;
    RowPointer *pointers;
    SpanCursor cursor;
} ReadState;

static Status read_start(void *opaque, Round *next, Error *error) {
    (void)next, (void)error;
    Source *source = opaque;
    source->morsels = ((const Exchange *)slot_source_sink(source))->store.span_count;
    return STATUS_OK;
}

static void *read_open(const Source *source, Worker *worker) {
    const RowStore *store = &((const Exchange *)slot_source_sink(source))->store;
    Compiler *compiler = &worker->compiler;
    return CLONE(compiler, ReadState, .store = store,
                 .reader =
                     row_reader_create(compiler, store->layout, store->columns, store->columns),
                 .pointers = row_pointers_create(compiler));
}

static Status read_seek(void *opaque, size_t morsel, uint32_t *partition, Error *error) {
    (void)error;
    ReadState *state = opaque;
    state->cursor = span_cursor(state->store, morsel);
    *partition = state->store->spans[morsel].partition;
    return STATUS_OK;
}

static Status read_next(void *opaque, Batch *out, Error *error) {
    (void)error;
    ReadState *state = opaque;
    out->count = span_cursor_next(&state->cursor, state->pointers);
    out->columns = state->reader.vectors;
    row_reader_point(&state->reader, state->pointers);
    return STATUS_OK;
}

Source *exchange_source(Compiler *compiler, const Runtime *runtime, NodeId slot) {
    return &CLONE(compiler, SlotSource,
                  {.start = read_start, .open = read_open, .seek = read_seek, .next = read_next},
                  runtime, slot)
                ->source;
}
