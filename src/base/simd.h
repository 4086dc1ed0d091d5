/* base/simd.h: vector instructions, chosen at run time. */
#pragma once
#include "base/macros.h"

typedef enum { SIMD_PORTABLE, SIMD_AVX2 } SimdLevel;

#if defined(__x86_64__)
#define HAS_AVX2_KERNELS 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
static inline SimdLevel simd_level_of_machine(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? SIMD_AVX2
                                                                            : SIMD_PORTABLE;
}
#else
#define HAS_AVX2_KERNELS 0
#define TARGET_AVX2
static inline SimdLevel simd_level_of_machine(void) { return SIMD_PORTABLE; }
#endif

#define SIMD_UNWRAP(...) __VA_ARGS__

/* Defines `static Result name(SimdLevel, parameters...)`, which runs the ALWAYS_INLINE function
 * `name##_body` as compiled for that level. For loops that the compiler vectorizes by itself:
 *     SIMD_KERNEL(bool, add, (const int *in, int *out, size_t count), (in, out, count)) */
#define SIMD_KERNEL(Result, name, parameters, arguments)                                           \
    static TARGET_AVX2 Result name##_avx2 parameters { return name##_body arguments; }             \
    static Result name(SimdLevel level, SIMD_UNWRAP parameters) {                                  \
        return level == SIMD_AVX2 ? name##_avx2 arguments : name##_body arguments;                 \
    }

#define SIMD_VOID_KERNEL(name, parameters, arguments)                                              \
    static TARGET_AVX2 void name##_avx2 parameters { name##_body arguments; }                      \
    static void name(SimdLevel level, SIMD_UNWRAP parameters) {                                    \
        level == SIMD_AVX2 ? name##_avx2 arguments : name##_body arguments;                        \
    }
