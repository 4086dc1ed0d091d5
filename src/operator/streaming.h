/* operator/streaming.h: the operators that keep nothing from one batch to the next. */
#pragma once
#include "operator/operator.h"

Operator *filter_operator(Compiler *compiler, const Expr *condition, ExprList input);
Operator *project_operator(Compiler *compiler, ExprList projections, ExprList input);
/* Adds `offset` to each batch's partition, after setting that to 0 if `collapses`. */
Operator *relabel_operator(Compiler *compiler, bool collapses, uint32_t offset);
Operator *count_operator(Compiler *compiler, _Atomic uint64_t *rows);

Vector **vectors_create(Compiler *compiler, ExprList attributes);
