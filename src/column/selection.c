#include "column/selection.h"

#if HAS_AVX2_KERNELS
#include <immintrin.h>
#endif

Row *selection_create(Compiler *compiler) {
    return compiler_scratch(compiler, BATCH_ROWS * sizeof(Row));
}

static size_t select_portably(const uint8_t *flags, size_t first, size_t count, Row *out) {
    size_t kept = 0;
    for (size_t row = first; row < count; row++) {
        out[kept] = (Row)row; /* Always stored: a branch on the data would mispredict. */
        kept += flags[row];
    }
    return kept;
}

#if HAS_AVX2_KERNELS
static TARGET_AVX2 size_t select_with_avx2(const uint8_t *flags, size_t count, Row *out) {
    size_t kept = 0, row = 0;
    for (__m128i first = _mm_setzero_si128(); row + 8 <= count; row += 8) {
        uint64_t eight;
        memcpy(&eight, flags + row, sizeof eight);
        __m128i offsets = _mm_cvtsi64_si128((long long)_pext_u64(0x0706050403020100, eight * 0xff));
        _mm_storeu_si128((__m128i *)(out + kept), _mm_add_epi16(_mm_cvtepu8_epi16(offsets), first));
        first = _mm_add_epi16(first, _mm_set1_epi16(8));
        kept += (size_t)__builtin_popcountll(eight);
    }
    return kept + select_portably(flags, row, count, out + kept);
}
#else
static size_t select_with_avx2(const uint8_t *flags, size_t count, Row *out) {
    return select_portably(flags, 0, count, out);
}
#endif

size_t selection_of_flags(SimdLevel simd, const uint8_t *flags, const uint64_t *validity,
                          size_t count, Row *out) {
    size_t set = simd == SIMD_AVX2 ? select_with_avx2(flags, count, out)
                                   : select_portably(flags, 0, count, out);
    if (validity == NULL) return set;
    size_t kept = 0;
    for (size_t index = 0; index < set; index++) {
        out[kept] = out[index];
        kept += bit_is_set(validity, out[index]);
    }
    return kept;
}
