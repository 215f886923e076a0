#include "base/simd.h"

pg_simd pg_simd_available(void) {
#ifdef PG_HAVE_X86_SIMD
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vpopcntdq");
  if (avx2) return avx512 ? PG_SIMD_AVX512 : PG_SIMD_AVX2;
#endif
  return PG_SIMD_PORTABLE;
}
