/* operator/generate.h: joins each row to the rows that a generator makes of it, in order. */
#pragma once
#include "operator/operator.h"

Operator *generate_operator(Compiler *compiler, const Generate *generate, ExprList input);
