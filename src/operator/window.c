#include "operator/window.h"

Sink *window_sink(Compiler *compiler, const Runtime *runtime, const Window *window, ExprList input,
                  size_t partitions) {
    (void)runtime, (void)window, (void)input, (void)partitions;
    compiler_unsupported(compiler, NO_POSITION, "window functions");
}

Source *window_source(Compiler *compiler, const Runtime *runtime, NodeId slot) {
    (void)runtime, (void)slot;
    compiler_unsupported(compiler, NO_POSITION, "window functions");
}

Operator *group_limit_operator(Compiler *compiler, const Window *window, ExprList input) {
    (void)window, (void)input;
    compiler_unsupported(compiler, NO_POSITION, "window functions");
}
