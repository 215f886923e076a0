/* Instruction sets are enabled per function and chosen at run time by pg_job.simd. */
#ifndef PG_SIMD_H
#define PG_SIMD_H

#include "base/job.h"

/* GCC on Windows misaligns 256-bit spills, so Windows keeps the 128-bit portable path. */
#if defined(__x86_64__) && !defined(_WIN32) && !defined(PG_NO_SIMD)
#define PG_HAVE_X86_SIMD 1
#define PG_TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define PG_TARGET_AVX512                                                                           \
  __attribute__((target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,"             \
                        "avx512vpopcntdq")))
#endif

/* For a body that is compiled once per instruction set, through the functions that call it. */
#define PG_INLINE static inline __attribute__((always_inline))

/* Defines `static void name(pg_simd simd, parameters...)`, which runs the PG_INLINE function
 * name##_body as compiled for that instruction set. `arguments` is a list in parentheses. */
#ifdef PG_HAVE_X86_SIMD
#define PG_DISPATCH(name, arguments, ...)                                                          \
  PG_TARGET_AVX2 static void name##_avx2(__VA_ARGS__) {                                            \
    name##_body arguments;                                                                         \
  }                                                                                                \
  static void name(pg_simd simd, __VA_ARGS__) {                                                    \
    if (simd >= PG_SIMD_AVX2)                                                                      \
      name##_avx2 arguments;                                                                       \
    else                                                                                           \
      name##_body arguments;                                                                       \
  }
#else
#define PG_DISPATCH(name, arguments, ...)                                                          \
  static void name(pg_simd simd, __VA_ARGS__) {                                                    \
    (void)simd;                                                                                    \
    name##_body arguments;                                                                         \
  }
#endif

/* The best level that this processor and its operating system run. */
pg_simd pg_simd_available(void);

#endif
