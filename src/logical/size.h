/* logical/size.h: the size of a plan's result in bytes, as Spark estimates it without statistics.
 */
#pragma once
#include "logical/plan.h"

double row_width(ExprList attributes);
int64_t plan_known_rows(const Plan *plan); /* As Spark reckons them, or -1. */
double plan_size(Compiler *compiler, const Plan *plan);
