#include "operator/claims.h"

Operator *claims_operator(Compiler *compiler, const Claims *claims) {
    (void)claims;
    compiler_unsupported(compiler, NO_POSITION, "the self-check");
}
