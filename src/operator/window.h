/* operator/window.h: window functions. The input's partitions hold whole groups, each side by side
 * and in the window's order. The output keeps the partitions and the order. */
#pragma once
#include "operator/operator.h"

Sink *window_sink(Compiler *compiler, const Runtime *runtime, const Window *window, ExprList input,
                  size_t partitions);
/* Gives the input's columns, then the functions'. */
Source *window_source(Compiler *compiler, const Runtime *runtime, NodeId slot);

/* Drops rows of the same input whose rank is surely past window->group_limit. It may keep more. */
Operator *group_limit_operator(Compiler *compiler, const Window *window, ExprList input);
