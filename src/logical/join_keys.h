/* logical/join_keys.h: takes a join's condition apart into equal keys and the rest. */
#pragma once
#include "logical/plan.h"

typedef struct {
    ExprList keys[2];     /* Pairs, for the left and the right side. A null key matches nothing. */
    const Expr *residual; /* Or NULL. */
    bool null_aware;      /* The join is a NOT IN on its one pair of keys. */
} JoinKeys;

JoinKeys join_keys_of(Compiler *compiler, const Plan *join);
