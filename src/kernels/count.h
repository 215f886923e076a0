/* Allele counts of one population at a tile of SNPs, by popcount.
 *
 * The lanes of a vector are SNPs, so neither the size of a population nor the order of its samples
 * matters. These are bodies: they take the instruction set of the function that calls them. */
#ifndef PG_KERNELS_COUNT_H
#define PG_KERNELS_COUNT_H

#include "base/simd.h"

#ifdef PG_HAVE_X86_SIMD
#include <immintrin.h>
#endif

/* SNPs in a tile: one word has a bit for each. */
enum { PG_TILE = 64 };

typedef double pg_tile_row[PG_TILE];

/* One word of slots, at each SNP of a tile. */
typedef struct {
  uint64_t alleles[PG_TILE], called[PG_TILE];
} pg_tile_word;

/* The slots of a population within one word. */
typedef struct {
  int32_t word;
  uint64_t bits;
} pg_segment;

/* The mean and the number of a population's independent draws; without calls, both are zero. A
 * draw is an allele, or a sample that counts once. The heterozygotes of such samples are draws of
 * one half, and `halves` is their number. It is set only if `has_halves`. */
typedef struct {
  double frequency[PG_TILE], count[PG_TILE], halves[PG_TILE];
  bool has_halves;
} pg_tile_counts;

/* An unbiased estimate of the sampling variance of each frequency; 0 with fewer than two draws. */
PG_INLINE void pg_sampling_variances(const pg_tile_counts *counts, double *restrict variances) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts->frequency[snp], others = counts->count[snp] - 1;
    variances[snp] = PG_MIN(PG_MAX(others, 0), 1) * p * (1 - p) / PG_MAX(others, 1);
  }
  if (!counts->has_halves) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double pairs = counts->count[snp] * (counts->count[snp] - 1);
    variances[snp] -= PG_MIN(pairs, 1) * counts->halves[snp] / (4 * PG_MAX(pairs, 1));
  }
}

PG_INLINE uint64_t pg_count_bits(pg_simd simd, uint64_t bits) {
  if (simd != PG_SIMD_PORTABLE) return (uint64_t)__builtin_popcountll(bits);
  bits -= (bits >> 1) & 0x5555555555555555U;
  bits = (bits & 0x3333333333333333U) + ((bits >> 2) & 0x3333333333333333U);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU;
  bits += bits >> 8;
  bits += bits >> 16;
  return (bits + (bits >> 32)) & 0x7fU;
}

#ifdef PG_HAVE_X86_SIMD
/* A function for one instruction set can only be inlined, not forced, into a shared body. */
PG_TARGET_AVX2 static inline uint64_t pg_at_least_avx2(const double *values, double least) {
  uint64_t bits = 0;
#pragma GCC unroll 16
  for (int32_t snp = 0; snp < PG_TILE; snp += 4) {
    const __m256d is =
        _mm256_cmp_pd(_mm256_loadu_pd(values + snp), _mm256_set1_pd(least), _CMP_GE_OQ);
    bits |= (uint64_t)_mm256_movemask_pd(is) << snp;
  }
  return bits;
}

/* AVX2 has no popcount, so it looks up that of each half of a byte. */
PG_TARGET_AVX2 static inline __m256i pg_count_bytes_avx2(const uint64_t *words, __m256i low,
                                                         __m256i high) {
  const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0, 1, 1, 2,
                                         1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  const __m256i bits = _mm256_loadu_si256((const __m256i *)words);
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, bits & low),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi64(bits, 4) & high));
}

/* Counts stay in bytes, which hold those of 31 segments. */
PG_TARGET_AVX2 static inline void pg_add_segments_avx2(const pg_tile_word *words,
                                                       const pg_segment *first,
                                                       const pg_segment *end, uint64_t *sums) {
  enum { VECTORS = 4, MOST = 31 };
  const __m256i zero = _mm256_setzero_si256(), halves = _mm256_set1_epi8(0x0f);
  for (const pg_segment *last; first < end; first = last) {
    last = first + PG_MIN(MOST, end - first);
    for (int32_t snp = 0; snp < PG_TILE; snp += 4 * VECTORS) {
      __m256i alleles[VECTORS] = {zero, zero, zero, zero},
              calls[VECTORS] = {zero, zero, zero, zero};
      for (const pg_segment *segment = first; segment < last; segment++) {
        const pg_tile_word *word = &words[segment->word];
        const __m256i bits = _mm256_set1_epi64x((int64_t)segment->bits);
        const __m256i low = bits & halves, high = _mm256_srli_epi64(bits, 4) & halves;
#pragma GCC unroll 4
        for (int64_t i = 0; i < VECTORS; i++) {
          alleles[i] = _mm256_add_epi8(alleles[i],
                                       pg_count_bytes_avx2(word->alleles + snp + 4 * i, low, high));
          calls[i] =
              _mm256_add_epi8(calls[i], pg_count_bytes_avx2(word->called + snp + 4 * i, low, high));
        }
      }
#pragma GCC unroll 4
      for (int64_t i = 0; i < VECTORS; i++) {
        __m256i *sum = (__m256i *)(sums + snp + 4 * i);
        _mm256_storeu_si256(sum, _mm256_loadu_si256(sum) + _mm256_sad_epu8(alleles[i], zero) +
                                     _mm256_slli_epi64(_mm256_sad_epu8(calls[i], zero), 32));
      }
    }
  }
}
#endif

/* A bit for each of a tile's values that is at least `least`. */
PG_INLINE uint64_t pg_at_least(pg_simd simd, const double *values, double least) {
#ifdef PG_HAVE_X86_SIMD
  if (simd != PG_SIMD_PORTABLE) return pg_at_least_avx2(values, least);
#endif
  (void)simd;
  uint64_t bits = 0;
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    bits |= (uint64_t)(values[snp] >= least) << snp;
  return bits;
}

/* Adds calls to the upper half of each sum, and alleles to the lower. */
PG_INLINE void pg_add_segments(pg_simd simd, const pg_tile_word *words, const pg_segment *segment,
                               const pg_segment *end, uint64_t *restrict sums) {
#ifdef PG_HAVE_X86_SIMD
  if (simd == PG_SIMD_AVX2) {
    pg_add_segments_avx2(words, segment, end, sums);
    return;
  }
#endif
  for (; segment < end; segment++) {
    const pg_tile_word *word = &words[segment->word];
    const uint64_t bits = segment->bits;
#pragma GCC unroll 8
    for (int32_t first = 0; first < PG_TILE; first += 8) {
      PG_OMP(simd)
      for (int32_t snp = first; snp < first + 8; snp++) {
        sums[snp] += pg_count_bits(simd, word->alleles[snp] & bits) +
                     (pg_count_bits(simd, word->called[snp] & bits) << 32);
      }
    }
  }
}

PG_INLINE void pg_count_alleles(pg_simd simd, const pg_tile_word *words, const pg_segment *segment,
                                const pg_segment *end, pg_tile_counts *restrict counts) {
  uint64_t sums[PG_TILE];
#pragma GCC unroll 64
  for (int32_t snp = 0; snp < PG_TILE; snp++) /* memset() would be a slow string instruction */
    sums[snp] = 0;
  pg_add_segments(simd, words, segment, end, sums);
  counts->has_halves = false;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const int32_t alleles = (int32_t)(uint32_t)sums[snp], calls = (int32_t)(sums[snp] >> 32);
    counts->count[snp] = calls;
    counts->frequency[snp] = (double)alleles / PG_MAX(calls, 1);
  }
}

#endif
