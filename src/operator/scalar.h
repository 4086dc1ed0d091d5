/* operator/scalar.h: the sink of a scalar subquery. */
#pragma once
#include "operator/operator.h"

/* Leaves the one value of its input, or null, in runtime->scalars[slot]. */
Sink *scalar_sink(Compiler *compiler, const Runtime *runtime, NodeId slot);

Status fail_with_too_many_rows(Error *error);
