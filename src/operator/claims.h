/* operator/claims.h: a self-check. It passes a node's rows on, and fails with INTERNAL_ERROR if
 * they do not have the partitioning or the ordering that the node claims. */
#pragma once
#include "operator/operator.h"

typedef struct {
    const Partitioning
        *partitioning; /* NULL where the node runs fused, and so has none to check. */
    ExprList ordering;
    ExprList output;
    NodeId node; /* For the message. */
} Claims;

Operator *claims_operator(Compiler *compiler, const Claims *claims);
