#include "operator/scalar.h"

typedef struct {
    Sink sink;
    Value value;
    Arena text;
    _Atomic uint64_t rows;
} Scalar;

Status fail_with_too_many_rows(Error *error) {
    return FAIL(error, "SCALAR_SUBQUERY_TOO_MANY_ROWS",
                "A subquery that is used as a value returned more than one row. Aggregate its "
                "rows, or add LIMIT 1.");
}

static void *scalar_open(Sink *sink, Worker *worker) {
    (void)worker;
    return sink;
}

static Status scalar_consume(void *state, const Batch *in, Step *next, Error *error) {
    (void)next;
    Scalar *self = state;
    if (atomic_fetch_add(&self->rows, in->count) + in->count > 1)
        return fail_with_too_many_rows(error);
    vector_flatten(in->columns[0], 1);
    self->value = vector_get(in->columns[0], 0);
    Bytes *bytes = &self->value.bytes;
    if (bytes->data == NULL) return STATUS_OK;
    char *copy = arena_allocate(&self->text, bytes->size, 1, error);
    if (copy == NULL) return STATUS_ERROR;
    bytes->data = memcpy(copy, bytes->data, bytes->size);
    return STATUS_OK;
}

static void scalar_release(Sink *sink) { arena_release(&((Scalar *)sink)->text); }

Sink *scalar_sink(Compiler *compiler, const Runtime *runtime) {
    return &CLONE(
                compiler, Scalar,
                .sink = {.open = scalar_open, .consume = scalar_consume, .release = scalar_release},
                .value.is_null = true, .text.pool = runtime->pool)
                ->sink;
}

const Value *scalar_value(const void *runtime, uint32_t slot) {
    return &((const Scalar *)((const Runtime *)runtime)->slots[slot])->value;
}
