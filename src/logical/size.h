/* logical/size.h: the size of a plan's result in bytes, as Spark estimates it without statistics.
 */
#pragma once
#include "logical/plan.h"

double row_width(ExprList attributes);
double plan_size(const Plan *plan);
