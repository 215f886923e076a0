/* Allele counts of one population at a tile of SNPs, by popcount.
 *
 * The lanes of a vector are SNPs, so neither the size of a population nor the order of its samples
 * matters. These are bodies: they take the instruction set of the function that calls them. */
#ifndef PG_KERNELS_COUNT_H
#define PG_KERNELS_COUNT_H

#include "kernels/popcount.h"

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

#endif

/* Counts stay in bytes for as long as those hold them. */
#define PG_DEFINE_ADD_SEGMENTS(target, level)                                                      \
  target static inline void pg_add_segments_##level(                                               \
      const pg_tile_word *words, const pg_segment *first, const pg_segment *end, uint64_t *sums) { \
    typedef pg_words_##level vector;                                                               \
    enum { VECTORS = 4, LANES = sizeof(vector) / 8 };                                              \
    for (const pg_segment *last; first < end; first = last) {                                      \
      last = first + PG_MIN(PG_COUNTS_PER_BYTE, end - first);                                      \
      for (int32_t snp = 0; snp < PG_TILE; snp += VECTORS * LANES) {                               \
        vector alleles[VECTORS] = {{0}}, calls[VECTORS] = {{0}};                                   \
        for (const pg_segment *segment = first; segment < last; segment++) {                       \
          const pg_tile_word *word = &words[segment->word];                                        \
          const vector bits = (vector){0} + segment->bits;                                         \
          PG_UNROLLED for (int32_t i = 0; i < VECTORS; i++) {                                      \
            alleles[i] += pg_count_bytes_##level(((const vector *)&word->alleles[snp])[i], bits);  \
            calls[i] += pg_count_bytes_##level(((const vector *)&word->called[snp])[i], bits);     \
          }                                                                                        \
        }                                                                                          \
        PG_UNROLLED for (int32_t i = 0; i < VECTORS; i++) {                                        \
          ((vector *)&sums[snp])[i] +=                                                             \
              pg_sum_bytes_##level(alleles[i]) + (pg_sum_bytes_##level(calls[i]) << 32);           \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
  }

PG_DEFINE_ADD_SEGMENTS(, portable)
#ifdef PG_HAVE_X86_SIMD
PG_DEFINE_ADD_SEGMENTS(PG_TARGET_AVX2, avx2)
#endif

/* A bit for each of a tile's values that is at least `least`. */
PG_INLINE uint64_t pg_at_least(pg_simd simd, const double *values, double least) {
#ifdef PG_HAVE_X86_SIMD
  if (simd != PG_SIMD_PORTABLE) return pg_at_least_avx2(values, least);
#endif
  (void)simd;
  typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
  pg_words_portable bits = {0};
#pragma GCC unroll 32
  for (int32_t snp = 0; snp < PG_TILE; snp += 2) {
    const pg_words_portable places = (pg_words_portable){1, 2} << snp;
    bits |= (pg_words_portable)(*(const pair *)&values[snp] >= least) & places;
  }
  return bits[0] | bits[1];
}

/* Adds calls to the upper half of each sum, and alleles to the lower. */
PG_INLINE void pg_add_segments(pg_simd simd, const pg_tile_word *words, const pg_segment *segment,
                               const pg_segment *end, uint64_t *restrict sums) {
  if (simd == PG_SIMD_PORTABLE) {
    pg_add_segments_portable(words, segment, end, sums);
    return;
  }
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
