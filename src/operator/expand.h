/* operator/expand.h: gives each input batch once for each row of an Expand. */
#pragma once
#include "operator/operator.h"

Operator *expand_operator(Compiler *compiler, const Expand *expand, ExprList input);
