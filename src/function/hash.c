/* function/hash.c: the hash by which Spark places rows. */
#include "column/hash.h"
#include "function/registry.h"

static const Expr *resolve_hash(Compiler *compiler, Expr *call) {
    (void)compiler;
    call->type = type_of(TYPE_INT);
    call->nullable = false;
    return call;
}

static Status hash_kernel(const Call *call, Vector *out) {
    uint32_t *hashes = out->storage.values;
    for (size_t row = 0; row < call->count; row++) hashes[row] = SPARK_HASH_SEED;
    for (size_t index = 0; index < call->expr->children.count; index++) {
        spark_hash_update(call->arguments[index], call->count, hashes);
    }
    return STATUS_OK;
}

static const Function hash_functions[] = {
    {.name = "hash",
     .min_arguments = 1,
     .max_arguments = ANY_ARGUMENT_COUNT,
     .resolve = resolve_hash,
     .kernel = hash_kernel},
};

const FunctionFamily hash_family = {hash_functions, COUNT_OF(hash_functions)};
