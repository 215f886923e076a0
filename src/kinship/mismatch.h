/* The mismatch of two people: how often an allele of one differs from an allele of the other, over
 * the diversity of the SNPs that they share. It is linear in each genotype, so pseudo-haploid
 * calls, lost heterozygotes and inbreeding leave its mean as it is. These are bodies: they take the
 * instruction set of the function that calls them. */
#ifndef PG_KINSHIP_MISMATCH_H
#define PG_KINSHIP_MISMATCH_H

#include "kernels/count.h"
#include "kinship/people.h"

/* Over the SNPs that two people share. Diversity is in PG_DIVERSITY_UNITS. */
typedef struct {
  double mismatches, diversity, snps;
} pg_pair_sums;

#ifdef PG_HAVE_X86_SIMD
/* The bits of each byte. */
PG_TARGET_AVX2 static inline __m256i pg_byte_counts_avx2(__m256i bits) {
  const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0, 1, 1, 2,
                                         1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  const __m256i halves = _mm256_set1_epi8(0x0f);
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, bits & halves),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi64(bits, 4) & halves));
}

PG_TARGET_AVX2 static inline __m256i pg_words_avx2(const uint64_t *words) {
  return _mm256_loadu_si256((const __m256i *)words);
}

/* Sums the bytes of `low` into the lower halves of the lanes, and those of `high` into the upper.
 */
PG_TARGET_AVX2 static inline __m256i pg_sum_bytes_avx2(__m256i low, __m256i high) {
  const __m256i zero = _mm256_setzero_si256();
  return _mm256_sad_epu8(low, zero) + _mm256_slli_epi64(_mm256_sad_epu8(high, zero), 32);
}

PG_TARGET_AVX2 static inline uint64_t pg_homozygotes_avx2(const uint64_t *one,
                                                          const uint64_t *other, int64_t words) {
  enum { WORDS_PER_BYTE_SUM = 4 * 31 };
  __m256i sums = _mm256_setzero_si256();
  for (int64_t word = 0; word < words;) {
    __m256i shared = _mm256_setzero_si256(), opposite = shared;
    for (const int64_t end = PG_MIN(words, word + WORDS_PER_BYTE_SUM); word < end; word += 4) {
      const __m256i both = pg_words_avx2(one + word) & pg_words_avx2(other + word);
      const __m256i differ =
          pg_words_avx2(one + words + word) ^ pg_words_avx2(other + words + word);
      shared = _mm256_add_epi8(shared, pg_byte_counts_avx2(both));
      opposite = _mm256_add_epi8(opposite, pg_byte_counts_avx2(both & differ));
    }
    sums += pg_sum_bytes_avx2(shared, opposite);
  }
  return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

PG_TARGET_AVX2 static inline uint64_t pg_overlap_avx2(const uint64_t *one, const uint64_t *other,
                                                      const uint64_t *diversity, int64_t words) {
  __m256i sums = _mm256_setzero_si256();
  for (int64_t word = 0; word < words; word += 4) {
    const __m256i both = pg_words_avx2(one + word) & pg_words_avx2(other + word);
    __m256i units = _mm256_setzero_si256();
#pragma GCC unroll 3
    for (int64_t bit = PG_DIVERSITY_BITS - 1; bit >= 0; bit--) {
      const __m256i bits = both & pg_words_avx2(diversity + bit * words + word);
      units = _mm256_add_epi8(_mm256_add_epi8(units, units), pg_byte_counts_avx2(bits));
    }
    sums += pg_sum_bytes_avx2(pg_byte_counts_avx2(both), units);
  }
  return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}
#endif

/* The SNPs at which both are homozygous in the lower half, and the opposite ones in the upper. */
PG_INLINE uint64_t pg_homozygotes(pg_simd simd, const uint64_t *one, const uint64_t *other,
                                  int64_t words) {
#ifdef PG_HAVE_X86_SIMD
  if (simd == PG_SIMD_AVX2) return pg_homozygotes_avx2(one, other, words);
#endif
  uint64_t sums = 0;
  PG_OMP(simd reduction(+ : sums))
  for (int64_t word = 0; word < words; word++) {
    const uint64_t both = one[word] & other[word], differ = one[words + word] ^ other[words + word];
    sums += pg_count_bits(simd, both) + (pg_count_bits(simd, both & differ) << 32);
  }
  return sums;
}

/* From two planes of calls: the SNPs of both in the lower half, their diversity in the upper. */
PG_INLINE uint64_t pg_overlap(pg_simd simd, const uint64_t *one, const uint64_t *other,
                              const uint64_t *diversity, int64_t words) {
#ifdef PG_HAVE_X86_SIMD
  if (simd == PG_SIMD_AVX2) return pg_overlap_avx2(one, other, diversity, words);
#endif
  uint64_t sums = 0;
  PG_OMP(simd reduction(+ : sums))
  for (int64_t word = 0; word < words; word++) {
    const uint64_t both = one[word] & other[word];
    const uint64_t units = pg_count_bits(simd, both & diversity[word]) +
                           2 * pg_count_bits(simd, both & diversity[words + word]) +
                           4 * pg_count_bits(simd, both & diversity[2 * words + word]);
    sums += pg_count_bits(simd, both) + (units << 32);
  }
  return sums;
}

/* The sums over the loaded SNPs, of which there are under 2^29. If either person lacks at most
 * `few_gaps` of them, the gaps of the two are taken as independent, which is exact at 0. */
PG_INLINE pg_pair_sums pg_compare_people(pg_simd simd, const pg_people *people, int64_t first,
                                         int64_t second, int64_t few_gaps) {
  const uint64_t *one = pg_planes_of(people, first), *other = pg_planes_of(people, second);
  const pg_person *a = &people->people[first], *b = &people->people[second];
  const int64_t words = people->words, calls = PG_PLANE_CALLED * words;
  pg_pair_sums sums;
  if (PG_MAX(a->calls, b->calls) + few_gaps >= people->n_snps) {
    sums.snps = (double)(a->calls * b->calls) * people->per_snp;
    sums.diversity = (double)a->diversity * (double)b->diversity * people->per_diversity;
  } else {
    const uint64_t overlap = pg_overlap(simd, one + calls, other + calls, people->diversity, words);
    sums.snps = (uint32_t)overlap;
    sums.diversity = (uint32_t)(overlap >> 32);
  }
  /* Beside a heterozygote, an allele differs half of the time. */
  const uint64_t homozygotes = pg_homozygotes(simd, one, other, words);
  sums.mismatches = (sums.snps - (uint32_t)homozygotes) / 2 + (uint32_t)(homozygotes >> 32);
  return sums;
}

/* A person's kinship with itself, from 1/2 for an outbred diploid to 1 for a haploid. */
static inline double pg_self_kinship(const pg_person *person) {
  const double lost = (double)(PG_DIVERSITY_UNITS * person->heterozygotes) / 2;
  return PG_MAX(0.5, 1 - lost / (double)PG_MAX(person->diversity, 1));
}

/* The mean diversity of SNPs that are weighted by it. In few people, noise can take it past 1/2. */
static inline double pg_typical_diversity(int64_t total, int64_t squares) {
  return PG_MIN(0.45, (double)squares / (double)PG_MAX(PG_DIVERSITY_UNITS * total, 1));
}

/* The variance of the mismatch of unrelated people at unlinked SNPs, once each one's mean mismatch
 * with others is taken off. At a SNP of diversity w, with self-kinships s and t, the product of the
 * two genotypes has the variance s t w^2. Each genotype alone adds s w (1 - 2 w) / 2, which cancels
 * as far as the shared SNPs are all that the person has. The other arguments are summed
 * diversities: the pair's, and each one's own. */
PG_INLINE double pg_mismatch_variance(double diversity, double typical, double s, double own_s,
                                      double t, double own_t) {
  const double alone = (s + t) / diversity - s / own_s - t / own_t;
  return PG_DIVERSITY_UNITS * (typical * s * t / diversity + (0.5 - typical) * alone);
}

#endif
