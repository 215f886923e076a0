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

/* Counts of the SNPs that two people share: all, their diversity, those at which both are
 * homozygous, and those at which they are opposite homozygotes. */
typedef struct {
  int64_t snps, diversity, homozygous, opposite;
} pg_pair_counts;

/* Which counts to take, besides the last. */
enum { PG_COUNT_CALLS = 1, PG_COUNT_HOMOZYGOUS = 2 };

/* The products of the bytes of two vectors, added in pairs. `weights` are below 128. */
static inline pg_words_portable pg_weigh_portable(pg_words_portable counts,
                                                  pg_words_portable weights) {
  typedef uint16_t halves __attribute__((vector_size(16)));
  const halves a = (halves)counts, b = (halves)weights;
  return (pg_words_portable)((a & 255) * (b & 255) + (a >> 8) * (b >> 8));
}

/* pg_count_pair() for one kind of vector. Sums of bytes and of their weighted pairs last for
 * PG_COUNTS_PER_BYTE vectors. */
#define PG_DEFINE_PAIR_COUNTS(target, level)                                                       \
  target static inline int64_t pg_total_##level(pg_words_##level sums) {                           \
    uint64_t total = 0;                                                                            \
    PG_UNROLLED for (size_t lane = 0; lane < sizeof sums / 8; lane++) total += sums[lane];         \
    return (int64_t)total;                                                                         \
  }                                                                                                \
  target PG_INLINE pg_pair_counts pg_count_some_##level(                                           \
      const uint64_t *one, const uint64_t *other, const uint8_t *diversity, int64_t words,         \
      int32_t wanted) {                                                                            \
    typedef pg_words_##level vector;                                                               \
    const vector *a = (const vector *)one, *b = (const vector *)other, all = ~(vector){0};         \
    const int64_t n = words / (int64_t)(sizeof(vector) / 8);                                       \
    const int64_t carriers = PG_PLANE_CARRIER * n;                                                 \
    const int64_t calls =                                                                          \
        (wanted & PG_COUNT_HOMOZYGOUS ? PG_PLANE_CALLED : PG_PLANE_HOMOZYGOUS) * n;                \
    vector sums = {0}, overlap = {0}, units = {0};                                                 \
    for (int64_t i = 0; i < n;) {                                                                  \
      vector snps = {0}, weighted = {0}, homozygous = {0}, opposite = {0};                         \
      for (const int64_t end = PG_MIN(n, i + PG_COUNTS_PER_BYTE); i < end; i++) {                  \
        opposite +=                                                                                \
            pg_count_bytes_##level((a[carriers + i] ^ b[carriers + i]) & a[i] & b[i], all);        \
        if (wanted & PG_COUNT_HOMOZYGOUS) homozygous += pg_count_bytes_##level(a[i] & b[i], all);  \
        if (!(wanted & PG_COUNT_CALLS)) continue;                                                  \
        const vector both = pg_count_bytes_##level(a[calls + i] & b[calls + i], all);              \
        snps += both;                                                                              \
        weighted += pg_weigh_##level(both, ((const vector *)diversity)[i]);                        \
      }                                                                                            \
      sums += pg_sum_bytes_##level(homozygous) + (pg_sum_bytes_##level(opposite) << 32);           \
      if (!(wanted & PG_COUNT_CALLS)) continue;                                                    \
      overlap += pg_sum_bytes_##level(snps);                                                       \
      units += pg_sum_bytes_##level(weighted & 0x00FF00FF00FF00FFU) +                              \
               (pg_sum_bytes_##level(weighted & 0xFF00FF00FF00FF00U) << 8);                        \
    }                                                                                              \
    const int64_t total = pg_total_##level(sums);                                                  \
    return (pg_pair_counts){pg_total_##level(overlap), pg_total_##level(units),                    \
                            total & UINT32_MAX, total >> 32};                                      \
  }                                                                                                \
  target static inline pg_pair_counts pg_count_pair_##level(                                       \
      const uint64_t *one, const uint64_t *other, const uint8_t *diversity, int64_t words,         \
      int32_t wanted) {                                                                            \
    if (wanted == PG_COUNT_CALLS)                                                                  \
      return pg_count_some_##level(one, other, diversity, words, PG_COUNT_CALLS);                  \
    if (wanted == PG_COUNT_HOMOZYGOUS)                                                             \
      return pg_count_some_##level(one, other, diversity, words, PG_COUNT_HOMOZYGOUS);             \
    return pg_count_some_##level(one, other, diversity, words,                                     \
                                 PG_COUNT_CALLS | PG_COUNT_HOMOZYGOUS);                            \
  }

PG_DEFINE_PAIR_COUNTS(, portable)

#ifdef PG_HAVE_X86_SIMD
#define pg_weigh_avx2(counts, weights)                                                             \
  (pg_words_avx2) _mm256_maddubs_epi16((__m256i)(counts), (__m256i)(weights))
PG_DEFINE_PAIR_COUNTS(PG_TARGET_AVX2, avx2)

/* AVX-512 counts whole words, which serves all but the weighted sum. */
PG_TARGET_AVX512 static inline pg_pair_counts pg_count_pair_avx512(const uint64_t *one,
                                                                   const uint64_t *other,
                                                                   const uint8_t *diversity,
                                                                   int64_t words, int32_t wanted) {
  typedef uint64_t vector __attribute__((vector_size(64), aligned(8), may_alias));
  const vector *a = (const vector *)one, *b = (const vector *)other;
  const int64_t n = words / 8, carriers = PG_PLANE_CARRIER * n;
  const int64_t calls = (wanted & PG_COUNT_HOMOZYGOUS ? PG_PLANE_CALLED : PG_PLANE_HOMOZYGOUS) * n;
  const __m512i table =
      _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  __m512i sums = {0}, snps = {0}, units = {0};
  for (int64_t i = 0; i < n; i++) {
    sums +=
        _mm512_popcnt_epi64((__m512i)(a[i] & b[i])) +
        (_mm512_popcnt_epi64((__m512i)((a[carriers + i] ^ b[carriers + i]) & a[i] & b[i])) << 32);
    if (!(wanted & PG_COUNT_CALLS)) continue;
    const vector both = a[calls + i] & b[calls + i];
    const __m512i bytes = _mm512_shuffle_epi8(table, (__m512i)(both & 0x0F0F0F0F0F0F0F0FU)) +
                          _mm512_shuffle_epi8(table, (__m512i)(both >> 4 & 0x0F0F0F0F0F0F0F0FU));
    snps += _mm512_popcnt_epi64((__m512i)both);
    units += _mm512_madd_epi16(_mm512_maddubs_epi16(bytes, _mm512_loadu_si512(diversity + 64 * i)),
                               _mm512_set1_epi16(1));
  }
  const int64_t total = _mm512_reduce_add_epi64(sums);
  if (!(wanted & PG_COUNT_CALLS)) return (pg_pair_counts){0, 0, total & UINT32_MAX, total >> 32};
  return (pg_pair_counts){_mm512_reduce_add_epi64(snps),
                          _mm512_reduce_add_epi64((units & UINT32_MAX) + (units >> 32)),
                          total & UINT32_MAX, total >> 32};
}
#endif

/* Takes at least the counts that are `wanted`, from two people's planes. Without
 * PG_COUNT_HOMOZYGOUS, neither may have a heterozygote. */
PG_INLINE pg_pair_counts pg_count_pair(pg_simd simd, const uint64_t *one, const uint64_t *other,
                                       const uint8_t *diversity, int64_t words, int32_t wanted) {
#ifdef PG_HAVE_X86_SIMD
  if (simd == PG_SIMD_AVX512) return pg_count_pair_avx512(one, other, diversity, words, wanted);
  if (simd == PG_SIMD_AVX2) return pg_count_pair_avx2(one, other, diversity, words, wanted);
#endif
  (void)simd;
  return pg_count_pair_portable(one, other, diversity, words, wanted);
}

/* The sums over the loaded SNPs, of which there are under 2^29. If either person lacks at most
 * `few_gaps` of them, the gaps of the two are taken as independent, which is exact at 0. */
PG_INLINE pg_pair_sums pg_compare_people(pg_simd simd, const pg_people *people, int64_t first,
                                         int64_t second, int64_t few_gaps) {
  const pg_person *a = &people->people[first], *b = &people->people[second];
  const bool has_gaps = PG_MAX(a->calls, b->calls) + few_gaps < people->n_snps;
  const bool all_homozygous = has_gaps && a->heterozygotes + b->heterozygotes == 0;
  const pg_pair_counts counts = pg_count_pair(
      simd, pg_planes_of(people, first), pg_planes_of(people, second), people->diversity,
      people->words, (has_gaps ? PG_COUNT_CALLS : 0) | (all_homozygous ? 0 : PG_COUNT_HOMOZYGOUS));
  pg_pair_sums sums = {(double)counts.opposite, (double)counts.diversity, (double)counts.snps};
  if (!has_gaps) {
    sums.snps = (double)(a->calls * b->calls) * people->per_snp;
    sums.diversity = (double)a->diversity * (double)b->diversity * people->per_diversity;
  }
  /* Beside a heterozygote, an allele differs half of the time. */
  if (!all_homozygous) sums.mismatches += (sums.snps - (double)counts.homozygous) / 2;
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
