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

/* The best level that this processor and its operating system run. */
pg_simd pg_simd_available(void);

#endif
