/* column/shortest.h: the shortest decimal that reads back as a given double or float. */
#pragma once
#include "column/decimal.h"

/* `value` is finite. The result has no trailing zeros, so its scale may be negative. As in Java, a
 * closer decimal of two digits is preferred to one of a single digit. */
Decimal shortest_decimal(double value, bool is_float);
