#include "operator/generate.h"

Operator *generate_operator(Compiler *compiler, const Generate *generate, ExprList input) {
    (void)generate, (void)input;
    compiler_unsupported(compiler, NO_POSITION, "generators");
}
