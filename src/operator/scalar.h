/* operator/scalar.h: the sink of a scalar subquery. */
#pragma once
#include "operator/operator.h"

/* Keeps the one value of its input, or null. */
Sink *scalar_sink(Compiler *compiler, const Runtime *runtime);
const Value *scalar_value(const void *runtime,
                          uint32_t slot); /* Of such a sink that has finished. */

Status fail_with_too_many_rows(Error *error);
