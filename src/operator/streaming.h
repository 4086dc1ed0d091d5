/* operator/streaming.h: the operators that keep nothing from one batch to the next. */
#pragma once
#include "operator/operator.h"

Operator *filter_operator(Compiler *compiler, const Expr *condition, ExprList input);
Operator *project_operator(Compiler *compiler, ExprList projections, ExprList input);
/* Deals `from` partitions into `to`, neighbours together, and numbers those from `offset`. */
Operator *relabel_operator(Compiler *compiler, size_t from, size_t to, size_t offset);
Operator *count_operator(Compiler *compiler, _Atomic uint64_t *rows);

Vector **vectors_create(Compiler *compiler, ExprList attributes);
