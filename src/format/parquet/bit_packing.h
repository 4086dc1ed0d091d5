/* format/parquet/bit_packing.h: numbers of 0 to 32 bits, packed from the lowest bit up. Up to 64
 * bytes past the last number are read. */
#pragma once
#include "base/simd.h"

static ALWAYS_INLINE uint32_t load_32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static ALWAYS_INLINE uint64_t load_64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static ALWAYS_INLINE uint64_t low_bits(size_t count) { return ((uint64_t)1 << count) - 1; }

/* The `width` bits, at most 57, that start at `bit`. */
static ALWAYS_INLINE uint64_t bits_extract(const uint8_t *packed, size_t bit, size_t width) {
    return (load_64(packed + bit / 8) >> (bit % 8)) & low_bits(width);
}

enum { UNPACK_OVERRUN = 15 }; /* An unpacker may write this many numbers past its `count`. */

static ALWAYS_INLINE void bits_unpack_portable(const uint8_t *packed, size_t bit, unsigned width,
                                               size_t count, uint32_t *out) {
    if (width > 14) {
        for (size_t index = 0; index < count; index++, bit += width) {
            out[index] = (uint32_t)bits_extract(packed, bit, width);
        }
        return;
    }
    for (size_t index = 0; index < count; index += 4, bit += 4 * (size_t)width) {
        uint64_t four = load_64(packed + bit / 8) >> (bit % 8);
        for (size_t lane = 0; lane < 4; lane++, four >>= width) {
            out[index + lane] = (uint32_t)(four & low_bits(width));
        }
    }
}

#if HAS_AVX2_KERNELS
#include <immintrin.h>

/* Eight numbers take `width` whole bytes, so one shuffle and one shift serve every group. */
static ALWAYS_INLINE TARGET_AVX2 void unpack_groups(const uint8_t *packed, int first_bit,
                                                    unsigned width, size_t count, uint32_t *out) {
    int upper_bit = first_bit + 4 * (int)width; /* Each half of a register loads its own bytes. */
    __m256i starts = _mm256_add_epi32(
        _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3),
                           _mm256_set1_epi32((int)width)),
        _mm256_setr_m128i(_mm_set1_epi32(first_bit), _mm_set1_epi32(upper_bit % 8)));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i mask = _mm256_set1_epi32((int)low_bits(width));
    for (const uint32_t *end = out + count; out < end;) {
        for (int twice = 0; twice < 2; twice++, packed += width, out += 8) {
            __m256i group =
                _mm256_loadu2_m128i((const void *)(packed + upper_bit / 8), (const void *)packed);
            group = _mm256_srlv_epi32(_mm256_shuffle_epi8(group, bytes), shifts);
            _mm256_storeu_si256((void *)out, _mm256_and_si256(group, mask));
        }
    }
}

static inline TARGET_AVX2 void bits_unpack_avx2(const uint8_t *packed, size_t bit, unsigned width,
                                                size_t count, uint32_t *out) {
    if (UNLIKELY(width > 25)) { /* A number may span five bytes. */
        bits_unpack_portable(packed, bit, width, count, out);
    } else if (LIKELY(bit == 0)) { /* As a constant, it lets a loop over runs set up only once. */
        unpack_groups(packed, 0, width, count, out);
    } else {
        unpack_groups(packed + bit / 8, (int)(bit % 8), width, count, out);
    }
}
#else
#define bits_unpack_avx2 bits_unpack_portable
#endif
