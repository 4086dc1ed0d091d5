#include "operator/streaming.h"

#include "column/selection.h"

Vector **vectors_create(Compiler *compiler, ExprList attributes) {
    Vector **vectors = NEW_ARRAY(compiler, Vector *, attributes.count);
    FOR_EACH(attribute, attributes)
        vectors[attribute_index] = vector_create(compiler, attribute->type);
    return vectors;
}

typedef struct {
    Operator base;
    ExprList exprs, input;
} Computation;

typedef struct {
    Program *condition;
    Row *kept;
    size_t width;
    Vector **columns;
} FilterState;

static void *filter_open(const Operator *base, Worker *worker) {
    const Computation *self = (const Computation *)base;
    Compiler *compiler = &worker->compiler;
    AttributeMap input = attribute_map_of(compiler, self->input);
    return CLONE(
        compiler, FilterState, evaluator_compile(&worker->evaluator, self->exprs.items[0], &input),
        selection_create(compiler), self->input.count, vectors_create(compiler, self->input));
}

static Status filter_step(void *opaque, const Batch *in, Batch *out, Step *next, Error *error) {
    (void)next;
    FilterState *state = opaque;
    TRY(program_select(state->condition, in, NULL, in->count, state->kept, &out->count, error));
    if (out->count == in->count) return STATUS_OK;
    for (size_t index = 0; index < state->width; index++)
        vector_gather_lazily(in->columns[index], state->kept, state->columns[index]);
    out->columns = state->columns;
    return STATUS_OK;
}

Operator *filter_operator(Compiler *compiler, const Expr *condition, ExprList input) {
    return &CLONE(compiler, Computation, {.open = filter_open, .step = filter_step},
                  EXPR_LIST(compiler, condition), input)
                ->base;
}

static void *project_open(const Operator *base, Worker *worker) {
    const Computation *self = (const Computation *)base;
    Projection projection = projection_compile(&worker->evaluator, self->exprs, self->input);
    return compiler_copy(&worker->compiler, &projection, sizeof projection);
}

static Status project_step(void *state, const Batch *in, Batch *out, Step *next, Error *error) {
    (void)next;
    const Projection *projection = state;
    out->columns = projection->results;
    return projection_run(projection, in, error);
}

Operator *project_operator(Compiler *compiler, ExprList projections, ExprList input) {
    return &CLONE(compiler, Computation, {.open = project_open, .step = project_step}, projections,
                  input)
                ->base;
}

static void *open_stateless(const Operator *self, Worker *worker) {
    (void)worker;
    return (void *)self;
}

typedef struct {
    Operator base;
    uint64_t from, to, offset;
} Relabel;

static Status relabel_step(void *state, const Batch *in, Batch *out, Step *next, Error *error) {
    (void)next, (void)error;
    const Relabel *self = state;
    out->partition = (uint32_t)(((in->partition + 1) * self->to - 1) / self->from + self->offset);
    return STATUS_OK;
}

Operator *relabel_operator(Compiler *compiler, size_t from, size_t to, size_t offset) {
    return &CLONE(compiler, Relabel, {.open = open_stateless, .step = relabel_step}, from, to,
                  offset)
                ->base;
}

typedef struct {
    Operator base;
    _Atomic uint64_t *rows;
} Counter;

static Status count_step(void *state, const Batch *in, Batch *out, Step *next, Error *error) {
    (void)out, (void)next, (void)error;
    *((const Counter *)state)->rows += in->count;
    return STATUS_OK;
}

Operator *count_operator(Compiler *compiler, _Atomic uint64_t *rows) {
    return &CLONE(compiler, Counter, {.open = open_stateless, .step = count_step}, rows)->base;
}
