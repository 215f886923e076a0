/* Counts of set bits. AVX-512 has an instruction for whole words. The other vectors count each
 * byte, and add up a word's bytes later. The bodies take the instruction set of their caller. */
#ifndef PG_KERNELS_POPCOUNT_H
#define PG_KERNELS_POPCOUNT_H

#include "base/simd.h"

#if defined(PG_HAVE_X86_SIMD)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

/* So many counts of a byte can be added before it overflows. */
enum { PG_COUNTS_PER_BYTE = 31 };

/* The bits of each byte of `words & mask`, for words and for vectors of them. */
#define PG_COUNT_BYTES(words, mask)                                                                \
  do {                                                                                             \
    (words) = ((words) & ((mask)&0x5555555555555555U)) +                                           \
              ((words) >> 1 & ((mask) >> 1 & 0x5555555555555555U));                                \
    (words) = ((words)&0x3333333333333333U) + ((words) >> 2 & 0x3333333333333333U);                \
    (words) = ((words) + ((words) >> 4)) & 0x0f0f0f0f0f0f0f0fU;                                    \
  } while (0)

PG_INLINE uint64_t pg_count_bits(pg_simd simd, uint64_t bits) {
#if defined(__x86_64__) && !defined(__POPCNT__)
  if (simd == PG_SIMD_PORTABLE) { /* where the builtin would be a call */
    PG_COUNT_BYTES(bits, UINT64_MAX);
    bits += bits >> 8;
    bits += bits >> 16;
    return (bits + (bits >> 32)) & 0x7fU;
  }
#endif
  (void)simd;
  return (uint64_t)__builtin_popcountll(bits);
}

typedef uint64_t pg_words_portable __attribute__((vector_size(16), aligned(8), may_alias));

/* The bits of each byte of `words & mask`. */
static inline pg_words_portable pg_count_bytes_portable(pg_words_portable words,
                                                        pg_words_portable mask) {
#ifdef __aarch64__
  return (pg_words_portable)vcntq_u8((uint8x16_t)(words & mask));
#else
  PG_COUNT_BYTES(words, mask);
  return words;
#endif
}

/* The sum of each word's bytes. */
static inline pg_words_portable pg_sum_bytes_portable(pg_words_portable bytes) {
#if defined(__aarch64__)
  return (pg_words_portable)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)bytes)));
#elif defined(__SSE2__)
  return (pg_words_portable)_mm_sad_epu8((__m128i)bytes, _mm_setzero_si128());
#else
  bytes = (bytes & 0x00ff00ff00ff00ffU) + (bytes >> 8 & 0x00ff00ff00ff00ffU);
  return bytes * 0x0001000100010001U >> 48;
#endif
}

/* pg_add_counts() for one kind of vector. */
#define PG_DEFINE_COUNTS(target, level)                                                            \
  target static inline void pg_add_counts_##level(const uint64_t *words, int64_t n, uint64_t mask, \
                                                  int64_t *counts) {                               \
    typedef pg_words_##level vector;                                                               \
    for (int64_t i = 0; i < n / (int64_t)(sizeof(vector) / 8); i++) {                              \
      const vector bytes = pg_count_bytes_##level(((const vector *)words)[i], (vector){0} + mask); \
      ((vector *)counts)[i] += pg_sum_bytes_##level(bytes);                                        \
    }                                                                                              \
  }

PG_DEFINE_COUNTS(, portable)

#ifdef PG_HAVE_X86_SIMD
typedef uint64_t pg_words_avx2 __attribute__((vector_size(32), aligned(8), may_alias));

/* Looks up each half of a byte. */
PG_TARGET_AVX2 static inline pg_words_avx2 pg_count_bytes_avx2(pg_words_avx2 words,
                                                               pg_words_avx2 mask) {
  const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0, 1, 1, 2,
                                         1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  const pg_words_avx2 low = words & (mask & 0x0f0f0f0f0f0f0f0fU),
                      high = words >> 4 & (mask >> 4 & 0x0f0f0f0f0f0f0f0fU);
  return (pg_words_avx2)(_mm256_shuffle_epi8(table, (__m256i)low) +
                         _mm256_shuffle_epi8(table, (__m256i)high));
}

PG_TARGET_AVX2 static inline pg_words_avx2 pg_sum_bytes_avx2(pg_words_avx2 bytes) {
  return (pg_words_avx2)_mm256_sad_epu8((__m256i)bytes, _mm256_setzero_si256());
}

PG_DEFINE_COUNTS(PG_TARGET_AVX2, avx2)
#endif

/* Adds the bits of words[i] & mask to counts[i]. `n` is a multiple of 8. */
PG_INLINE void pg_add_counts(pg_simd simd, const uint64_t *words, int64_t n, uint64_t mask,
                             int64_t *restrict counts) {
  if (simd == PG_SIMD_PORTABLE) pg_add_counts_portable(words, n, mask, counts);
#ifdef PG_HAVE_X86_SIMD
  if (simd == PG_SIMD_AVX2) pg_add_counts_avx2(words, n, mask, counts);
  if (simd != PG_SIMD_AVX512) return;
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    counts[i] += __builtin_popcountll(words[i] & mask);
#endif
}

#endif
