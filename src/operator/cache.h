/* operator/cache.h: a cached table's rows, column by column, in their partitions and their order.
 */
#pragma once
#include "operator/operator.h"

/* Reads the finished sink runtime->caches[index]. */
Source *cache_source(Compiler *compiler, const Runtime *runtime, size_t index);
