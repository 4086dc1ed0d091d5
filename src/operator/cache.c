#include "operator/cache.h"

Source *cache_source(Compiler *compiler, const Runtime *runtime, size_t index) {
    (void)runtime, (void)index;
    compiler_unsupported(compiler, NO_POSITION, "cached tables");
}
