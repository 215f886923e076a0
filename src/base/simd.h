/* Instruction sets are enabled per function and chosen at run time by pg_job.simd. */
#ifndef PG_BASE_SIMD_H
#define PG_BASE_SIMD_H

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

#define PG_UNROLLED _Pragma("GCC unroll 8")

/* Defines `static void name(pg_simd simd, parameters...)`, which runs the PG_INLINE function
 * name##_body as compiled for that instruction set. `arguments` is a list in parentheses. */
#define PG_DISPATCH(name, arguments, ...)                                                          \
  PG_DISPATCH_CALL(name, name##_body arguments, arguments, __VA_ARGS__)

/* The same for any `call`, in which `simd` is a constant. */
#ifdef PG_HAVE_X86_SIMD
#define PG_DISPATCH_CALL(name, call, arguments, ...)                                               \
  PG_VARIANT(, name##_portable, PG_SIMD_PORTABLE, call, __VA_ARGS__)                               \
  PG_VARIANT(PG_TARGET_AVX2, name##_avx2, PG_SIMD_AVX2, call, __VA_ARGS__)                         \
  PG_VARIANT(PG_TARGET_AVX512, name##_avx512, PG_SIMD_AVX512, call, __VA_ARGS__)                   \
  static void name(pg_simd simd, __VA_ARGS__) {                                                    \
    static void (*const variants[])(__VA_ARGS__) = {name##_portable, name##_avx2, name##_avx512};  \
    variants[simd] arguments;                                                                      \
  }
#else
#define PG_DISPATCH_CALL(name, call, arguments, ...)                                               \
  PG_VARIANT(, name##_portable, PG_SIMD_PORTABLE, call, __VA_ARGS__)                               \
  static void name(pg_simd simd, __VA_ARGS__) {                                                    \
    (void)simd;                                                                                    \
    name##_portable arguments;                                                                     \
  }
#endif

#define PG_VARIANT(target, name, level, call, ...)                                                 \
  target static void name(__VA_ARGS__) {                                                           \
    const pg_simd simd = level;                                                                    \
    (void)simd;                                                                                    \
    call;                                                                                          \
  }

/* The best level that this processor and its operating system run. */
pg_simd pg_simd_available(void);

#endif
