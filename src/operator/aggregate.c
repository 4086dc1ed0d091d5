#include "operator/aggregate.h"

#include "operator/groups.h"
#include "operator/streaming.h"

enum { MOST_RADIX_BITS = 6 };

typedef struct {
    Sink sink;
    RowStore store;
    ExprList input, calls;
    size_t *offsets; /* Of each call's state. */
    unsigned radix_bits;
} Aggregate;

typedef struct {
    Aggregate *aggregate;
    GroupFinder *finder;
    Projection keys, *arguments;
    RowPointer *groups;
    Call call;
} AggregateState;

static const Aggregator *aggregator_of(const Expr *call) { return call->call.function->aggregator; }

static void *aggregate_open(Sink *sink, Worker *worker) {
    Aggregate *self = (Aggregate *)sink;
    Compiler *compiler = &worker->compiler;
    AggregateState *state =
        CLONE(compiler, AggregateState, .aggregate = self,
              .finder = group_finder_create(worker, &self->store, self->radix_bits),
              .keys = projection_compile(&worker->evaluator, self->store.columns, self->input),
              .arguments = NEW_ARRAY(compiler, Projection, self->calls.count),
              .groups = row_pointers_create(compiler),
              .call = {.environment = worker->evaluator.environment,
                       .strings = &self->store.writers[worker->index].strings});
    FOR_EACH(call, self->calls)
        state->arguments[call_index] =
            projection_compile(&worker->evaluator, call->children, self->input);
    return state;
}

static Status aggregate_consume(void *opaque, const Batch *in, Step *next, Error *error) {
    (void)next;
    AggregateState *state = opaque;
    const Aggregate *self = state->aggregate;
    TRY(projection_run(&state->keys, in, error));
    TRY(group_finder_find(state->finder, state->keys.results, in->count, in->partition,
                          state->groups, error));
    Call call = state->call;
    call.count = in->count;
    call.error = error;
    call.partition = in->partition;
    FOR_EACH(expr, self->calls) {
        const Projection *arguments = &state->arguments[expr_index];
        TRY(projection_run(arguments, in, error));
        for (size_t index = 0; index < arguments->count; index++)
            vector_flatten(arguments->results[index], in->count);
        call.expr = expr;
        call.arguments = arguments->results;
        TRY(aggregator_of(expr)->update(&call, state->groups, self->offsets[expr_index]));
    }
    return STATUS_OK;
}

static void aggregate_close(void *state) { group_finder_close(((AggregateState *)state)->finder); }

static Status aggregate_finish(void *opaque, Round *next, Error *error) {
    (void)next;
    RowStore *store = &((Aggregate *)opaque)->store;
    if (store->layout->count == 0) {
        RowPointer empty = row_writer_place(&store->writers[0], 0, 0, error);
        if (empty == NULL) return STATUS_ERROR;
        memset(empty, 0, store->layout->size);
    }
    return row_store_seal(store, ALL_ROWS, SIZE_MAX, error);
}

static void aggregate_release(Sink *sink) { row_store_release(&((Aggregate *)sink)->store); }

Sink *aggregate_sink(Compiler *compiler, const Runtime *runtime, const Aggregation *aggregation,
                     ExprList input, size_t partitions) {
    Aggregate *self = CLONE(compiler, Aggregate, .input = input,
                            .offsets = NEW_ARRAY(compiler, size_t, aggregation->primitives.count),
                            .sink = {.open = aggregate_open,
                                     .consume = aggregate_consume,
                                     .close = aggregate_close,
                                     .finish = aggregate_finish,
                                     .release = aggregate_release});
    size_t state_size = 0;
    FOR_EACH(primitive, aggregation->primitives) {
        LIST_PUSH(compiler, &self->calls, expr_unalias(primitive));
        self->offsets[primitive_index] = state_size;
        state_size += round_up(aggregator_of(expr_unalias(primitive))->state_size, 8);
    }
    RowLayout *layout =
        row_layout_create(compiler, GROUP_HEADER_SIZE, aggregation->keys, state_size);
    for (size_t index = 0; index < self->calls.count; index++)
        self->offsets[index] += layout->state_offset;
    if (aggregation->keys.count > 0)
        self->radix_bits =
            MOST_RADIX_BITS - MIN(bits_to_hold(partitions), (unsigned)MOST_RADIX_BITS);
    row_store_init(&self->store, compiler, runtime, aggregation->keys, layout,
                   partitions << self->radix_bits);
    return &self->sink;
}

typedef struct {
    const Aggregate *aggregate;
    Directory directory;
    Buffer directory_memory, group_memory;
    size_t group_count, emitted;
    RowPointer *rows, *into;
    RowReader keys;
    Vector **columns;
} MergeState;

static Status merge_start(void *opaque, Round *next, Error *error) {
    (void)next, (void)error;
    Source *source = opaque;
    source->morsels = ((const Aggregate *)slot_source_sink(source))->store.span_count;
    return STATUS_OK;
}

static void *merge_open(const Source *source, Worker *worker) {
    const Aggregate *self = slot_source_sink(source);
    Compiler *compiler = &worker->compiler;
    const ExprList keys = self->store.columns;
    MergeState *state =
        CLONE(compiler, MergeState, .aggregate = self, .rows = row_pointers_create(compiler),
              .into = row_pointers_create(compiler),
              .keys = row_reader_create(compiler, self->store.layout, keys, keys),
              .columns = NEW_ARRAY(compiler, Vector *, keys.count + self->calls.count));
    memcpy(state->columns, state->keys.vectors, keys.count * sizeof(Vector *));
    FOR_EACH(call, self->calls)
        state->columns[keys.count + call_index] = vector_create(compiler, call->type);
    return state;
}

static ALWAYS_INLINE uint64_t group_hash(const uint8_t *group) { return *(const uint64_t *)group; }

/* The first row with some keys stays as their group, and the later ones are added to it. */
static void merge_rows(MergeState *state, size_t count) {
    const Aggregate *self = state->aggregate;
    const RowLayout *layout = self->store.layout;
    const Directory directory = state->directory;
    RowPointer *const rows = state->rows, *const groups = (RowPointer *)state->group_memory.data;
    for (size_t index = 0; index < count; index++)
        __builtin_prefetch(&directory.slots[group_hash(rows[index]) & directory.mask]);
    size_t repeated = 0, group_count = state->group_count;
    for (size_t index = 0; index < count; index++) {
        RowPointer row = rows[index];
        const uint64_t hash = group_hash(row);
        size_t at = hash & directory.mask;
        uint64_t slot;
        while ((slot = directory.slots[at]) != 0 &&
               !(slot_may_hold(slot, hash) &&
                 rows_equal(layout, layout->count, slot_row(slot), row))) {
            at = (at + 1) & directory.mask;
        }
        if (slot == 0) {
            directory.slots[at] = slot_of(hash, row);
            groups[group_count++] = row;
        } else {
            state->into[repeated] = slot_row(slot);
            rows[repeated++] = row;
        }
    }
    state->group_count = group_count;
    FOR_EACH(call, self->calls)
        aggregator_of(call)->combine(call, state->into, rows, repeated, self->offsets[call_index]);
}

static Status merge_seek(void *opaque, size_t morsel, uint32_t *partition, Error *error) {
    MergeState *state = opaque;
    const RowStore *store = &state->aggregate->store;
    const RowSpan *span = &store->spans[morsel];
    *partition = span->partition >> state->aggregate->radix_bits;
    TRY(directory_reset(&state->directory, store->pool, &state->directory_memory,
                        directory_size_for(span->rows), error));
    TRY(pool_reserve(store->pool, &state->group_memory, span->rows * sizeof(RowPointer), 0, error));
    state->group_count = state->emitted = 0;
    SpanCursor cursor = span_cursor(store, morsel);
    for (size_t count; (count = span_cursor_next(&cursor, state->rows)) > 0;)
        merge_rows(state, count);
    return STATUS_OK;
}

/* Spark's groups show a key of -0.0 as 0.0. */
static void normalize_zeros(Vector *key, size_t count) {
    vector_flatten(key, count);
    for (size_t row = 0; row < count; row++) ((double *)key->storage.values)[row] += 0.0;
}

static Status merge_next(void *opaque, Batch *out, Error *error) {
    (void)error;
    MergeState *state = opaque;
    const Aggregate *self = state->aggregate;
    const RowPointer *groups = (RowPointer *)state->group_memory.data + state->emitted;
    out->count = MIN(state->group_count - state->emitted, (size_t)BATCH_ROWS);
    out->columns = state->columns;
    state->emitted += out->count;
    row_reader_point(&state->keys, groups);
    for (size_t key = 0; key < state->keys.count; key++) {
        if (type_is_floating(state->columns[key]->type))
            normalize_zeros(state->columns[key], out->count);
    }
    FOR_EACH(call, self->calls) {
        Vector *result = state->columns[state->keys.count + call_index];
        vector_start(result, type_width(call->type));
        aggregator_of(call)->finish(groups, out->count, self->offsets[call_index], result);
    }
    return STATUS_OK;
}

static void merge_close(void *opaque) {
    MergeState *state = opaque;
    pool_release(state->aggregate->store.pool, &state->directory_memory);
    pool_release(state->aggregate->store.pool, &state->group_memory);
}

Source *aggregate_source(Compiler *compiler, const Runtime *runtime, NodeId slot) {
    return &CLONE(compiler, SlotSource,
                  {.start = merge_start,
                   .open = merge_open,
                   .seek = merge_seek,
                   .next = merge_next,
                   .close = merge_close},
                  runtime, slot)
                ->source;
}
