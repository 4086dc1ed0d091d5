/* The self-check passes true claims, and catches each kind of false one. */
#include "operator/claims.h"
#include "operator/streaming.h"

#include <cmocka.h>

enum { WORKERS = 2 };

typedef struct {
    Memory memory;
    Pool pool;
    Arena arena;
    Settings settings;
    Environment environment;
    Error error;
    Worker workers[WORKERS];
    Compiler *compiler;
    const Expr *number, *text;
    Claims claims;
    Operator *checker;
    void *states[WORKERS];
} Fixture;

typedef struct {
    int number;
    const char *text; /* NULL for a null. */
} TestRow;

static int set_up(void **state) {
    Fixture *self = *state = test_calloc(1, sizeof(Fixture));
    memory_init(&self->memory, (size_t)1 << 30);
    self->pool.memory = &self->memory;
    self->arena.pool = &self->pool;
    for (Worker *worker = self->workers; worker < self->workers + WORKERS; worker++) {
        worker->compiler =
            (Compiler){.arena = &self->arena, .settings = &self->settings, .error = &self->error};
        worker->evaluator =
            (Evaluator){.compiler = &worker->compiler, .environment = &self->environment};
    }
    self->compiler = &self->workers[0].compiler;
    self->number = expr_new_attribute(self->compiler, "number", type_of(TYPE_INT), false);
    self->text = expr_new_attribute(self->compiler, "text", type_of(TYPE_STRING), true);
    return 0;
}

static int tear_down(void **state) {
    Fixture *self = *state;
    self->checker->release(self->checker);
    for (size_t worker = 0; worker < WORKERS; worker++)
        evaluator_close(&self->workers[worker].evaluator);
    arena_release(&self->arena);
    const bool has_leaked = self->pool.used != 0;
    memory_destroy(&self->memory);
    test_free(self);
    return has_leaked;
}

static void open_checker(Compiler *compiler, void *context) {
    Fixture *self = context;
    self->checker = claims_operator(compiler, &self->claims);
    for (size_t worker = 0; worker < WORKERS; worker++) {
        self->workers[worker].compiler.stack_start = compiler->stack_start;
        self->states[worker] = self->checker->open(self->checker, &self->workers[worker]);
    }
}

static void claim(Fixture *self, const Partitioning *partitioning, ExprList ordering) {
    if (self->checker != NULL) self->checker->release(self->checker);
    const ExprList output = EXPR_LIST(self->compiler, self->number, self->text);
    self->claims = (Claims){partitioning, ordering, output, 1};
    assert_int_equal(compiler_run(self->compiler, open_checker, self), STATUS_OK);
}

static bool passes(Fixture *self, size_t worker, uint32_t partition, const TestRow *rows,
                   size_t count) {
    Vector **columns =
        vectors_create(self->compiler, EXPR_LIST(self->compiler, self->number, self->text));
    for (size_t row = 0; row < count; row++) {
        const char *text = rows[row].text;
        vector_put(columns[0], row, &(Value){.integer = rows[row].number});
        vector_put(columns[1], row,
                   &(Value){.bytes = bytes_of(text != NULL ? text : ""), .is_null = text == NULL});
    }
    Batch in = {.count = count, .columns = columns, .partition = partition}, out = in;
    Step step = STEP_NEEDS_INPUT;
    if (self->checker->step(self->states[worker], &in, &out, &step, &self->error) == STATUS_OK)
        return true;
    assert_string_equal(self->error.error_class, "INTERNAL_ERROR");
    return false;
}

#define PASSES(worker, partition, ...)                                                             \
    passes(self, worker, partition, (TestRow[]){__VA_ARGS__}, COUNT_OF(((TestRow[]){__VA_ARGS__})))
#define UNORDERED ((ExprList){0})

static const Partitioning *hashed(Fixture *self, const Expr *key, int64_t count) {
    return partitioning_by(self->compiler, PARTITIONING_HASH, EXPR_LIST(self->compiler, key),
                           count);
}

static ExprList order_by(Fixture *self, const Expr *key, bool descending) {
    return EXPR_LIST(self->compiler, expr_sort_order(self->compiler, key, descending, !descending));
}

static void a_count_bounds_the_partition(void **state) {
    Fixture *self = *state;
    claim(self, partitioning_single(self->compiler), UNORDERED);
    assert_true(PASSES(0, 0, {1, ""}));
    assert_false(PASSES(0, 1, {1, ""}));
    claim(self, partitioning_unknown(self->compiler, 3), UNORDERED);
    assert_true(PASSES(0, 2, {1, ""}));
    assert_false(PASSES(0, 3, {1, ""}));
    claim(self, partitioning_unknown(self->compiler, 0), UNORDERED);
    assert_true(PASSES(0, 3, {1, ""}));
}

/* In Spark, hash(1) is -559580957, hash(2) is 1765031574, and the hash of a null is 42. */
static void rows_lie_where_their_hash_says(void **state) {
    Fixture *self = *state;
    claim(self, hashed(self, self->number, 10), UNORDERED);
    assert_true(PASSES(0, 3, {1, ""}));
    assert_true(PASSES(0, 4, {2, ""}));
    assert_false(PASSES(0, 3, {1, ""}, {2, ""}));
}

static void every_member_of_a_collection_is_checked(void **state) {
    Fixture *self = *state;
    PartitioningList members = {0};
    LIST_PUSH(self->compiler, &members, hashed(self, self->text, 4));
    LIST_PUSH(self->compiler, &members, hashed(self, self->number, 4));
    claim(self, partitioning_collection(self->compiler, members, 4), UNORDERED);
    assert_true(PASSES(0, 2, {2, NULL}));
    assert_false(PASSES(0, 2, {1, NULL}));
    assert_false(PASSES(0, 3, {1, NULL}));
}

static void merged_partitions_keep_equal_hashes_together(void **state) {
    Fixture *self = *state;
    Partitioning merged = *hashed(self, self->number, 2);
    merged.merged_from = 10;
    claim(self, &merged, UNORDERED);
    assert_true(PASSES(0, 0, {1, ""}));
    assert_true(PASSES(1, 1, {2, ""}));
    assert_true(PASSES(1, 0, {1, ""}));
    assert_false(PASSES(0, 0, {2, ""}));
}

static void ranges_follow_one_another(void **state) {
    Fixture *self = *state;
    const Partitioning *ranges =
        partitioning_by(self->compiler, PARTITIONING_RANGE, order_by(self, self->text, true), 9);
    const char *const misplaced[] = {"a long string: 7", "a long string: 2", "z", NULL};
    for (size_t index = 0; index < COUNT_OF(misplaced); index++) {
        claim(self, ranges, UNORDERED);
        assert_true(PASSES(0, 8, {0, NULL}, {0, "a long string: 2"}));
        assert_true(PASSES(1, 0, {0, "a long string: 7"}, {0, "a long string: 9"}));
        assert_true(PASSES(0, 4, {0, "a long string: 3"}, {0, "a long string: 6"}));
        assert_false(PASSES(1, 4, {0, "a long string: 5"}, {0, misplaced[index]}));
    }
}

static void an_ordering_holds_within_each_partition(void **state) {
    Fixture *self = *state;
    claim(self, NULL, order_by(self, self->text, false));
    assert_true(PASSES(0, 0, {0, NULL}, {0, "a long string: 5"}));
    assert_true(PASSES(0, 7, {0, "a long string: 1"}, {0, "a long string: 1"}));
    assert_true(PASSES(1, 0, {0, "a long string: 2"}));
    assert_false(PASSES(0, 0, {0, "a long string: 4"}));
    assert_false(PASSES(0, 1, {0, "b"}, {0, "a"}));
    assert_false(PASSES(0, 2, {0, "a"}, {0, NULL}));
}

static void an_ordering_holds_for_every_equal_key(void **state) {
    Fixture *self = *state;
    Expr *order = expr_sort_order(self->compiler, self->number, false, true);
    LIST_PUSH(self->compiler, &order->children, self->text);
    claim(self, NULL, EXPR_LIST(self->compiler, order));
    assert_true(PASSES(0, 0, {1, "1"}, {2, "2"}));
    assert_false(PASSES(0, 0, {3, "1"}));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_count_bounds_the_partition),
        TEST(rows_lie_where_their_hash_says),
        TEST(every_member_of_a_collection_is_checked),
        TEST(merged_partitions_keep_equal_hashes_together),
        TEST(ranges_follow_one_another),
        TEST(an_ordering_holds_within_each_partition),
        TEST(an_ordering_holds_for_every_equal_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
