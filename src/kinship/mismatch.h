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

/* The two functions below, for one kind of vector. */
#define PG_DEFINE_COMPARISONS(target, level)                                                       \
  target static inline uint64_t pg_sum_lanes_##level(pg_words_##level sums) {                      \
    uint64_t total = 0;                                                                            \
    for (size_t lane = 0; lane < sizeof sums / 8; lane++)                                          \
      total += sums[lane];                                                                         \
    return total;                                                                                  \
  }                                                                                                \
  target static inline uint64_t pg_homozygotes_##level(const uint64_t *one, const uint64_t *other, \
                                                       int64_t words) {                            \
    typedef pg_words_##level vector;                                                               \
    const vector *a = (const vector *)one, *b = (const vector *)other, all = ~(vector){0};         \
    const int64_t n = words / (int64_t)(sizeof(vector) / 8);                                       \
    vector sums = {0};                                                                             \
    for (int64_t i = 0; i < n;) {                                                                  \
      vector shared = {0}, opposite = {0};                                                         \
      for (const int64_t end = PG_MIN(n, i + PG_COUNTS_PER_BYTE); i < end; i++) {                  \
        shared += pg_count_bytes_##level(a[i] & b[i], all);                                        \
        opposite += pg_count_bytes_##level(a[n + i] ^ b[n + i], a[i] & b[i]);                      \
      }                                                                                            \
      sums += pg_sum_bytes_##level(shared) + (pg_sum_bytes_##level(opposite) << 32);               \
    }                                                                                              \
    return pg_sum_lanes_##level(sums);                                                             \
  }                                                                                                \
  target static inline uint64_t pg_overlap_##level(const uint64_t *one, const uint64_t *other,     \
                                                   const uint64_t *diversity, int64_t words) {     \
    typedef pg_words_##level vector;                                                               \
    const int64_t n = words / (int64_t)(sizeof(vector) / 8);                                       \
    vector sums = {0};                                                                             \
    for (int64_t i = 0; i < n; i++) {                                                              \
      const vector both = ((const vector *)one)[i] & ((const vector *)other)[i];                   \
      vector units = {0};                                                                          \
      PG_UNROLLED for (int64_t bit = PG_DIVERSITY_BITS - 1; bit >= 0; bit--) {                     \
        units += units + pg_count_bytes_##level(((const vector *)diversity)[bit * n + i], both);   \
      }                                                                                            \
      sums += pg_sum_bytes_##level(pg_count_bytes_##level(both, ~(vector){0})) +                   \
              (pg_sum_bytes_##level(units) << 32);                                                 \
    }                                                                                              \
    return pg_sum_lanes_##level(sums);                                                             \
  }

PG_DEFINE_COMPARISONS(, portable)
#ifdef PG_HAVE_X86_SIMD
PG_DEFINE_COMPARISONS(PG_TARGET_AVX2, avx2)
#endif

/* The SNPs at which both are homozygous in the lower half, and the opposite ones in the upper. */
PG_INLINE uint64_t pg_homozygotes(pg_simd simd, const uint64_t *one, const uint64_t *other,
                                  int64_t words) {
  if (simd == PG_SIMD_PORTABLE) return pg_homozygotes_portable(one, other, words);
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
  if (simd == PG_SIMD_PORTABLE) return pg_overlap_portable(one, other, diversity, words);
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
