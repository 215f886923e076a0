/* What one SNP adds to a row of f3, f4 or D. */
#ifndef PG_FSTATS_DIRECT_TERMS_H
#define PG_FSTATS_DIRECT_TERMS_H

#include "fstats/direct.h"

/* A population at a tile. Its flags are 0 or 1, so that they multiply. */
typedef struct {
  pg_tile_row p, seen;
  pg_tile_row has_two, bias;                /* for corrections; the bias is the sampling variance */
  uint64_t seen_bits, two_bits, padding[6]; /* to whole cache lines */
} pop_terms;

typedef struct {
  const pop_terms *a, *b, *c, *d;
} quartet;

typedef struct {
  double numerator, denominator, n_snps;
} row_sums;

PG_INLINE void find_terms(pg_simd simd, const pg_tile_counts *counts, bool for_corrections,
                          pop_terms *restrict terms) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    terms->p[snp] = counts->frequency[snp];
    terms->seen[snp] = counts->count[snp] > 0 ? 1 : 0;
  }
  terms->seen_bits = pg_at_least(simd, counts->count, 1);
  if (!for_corrections) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    terms->has_two[snp] = counts->count[snp] > 1 ? 1 : 0;
  pg_sampling_variances(counts, terms->bias);
  terms->two_bits = pg_at_least(simd, counts->count, 2);
}

PG_INLINE void find_usable(quartet row, int32_t poly_only, double *restrict usable) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    usable[snp] = row.a->seen[snp] * row.b->seen[snp] * row.c->seen[snp] * row.d->seen[snp];
  if (poly_only == 0) return;
  const double margin = poly_only == 2 ? 0.0001 : 1, upper = poly_only == 2 ? 0.9999 : 0;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double a = row.a->p[snp], was_usable = usable[snp];
    const bool varies = (a != row.b->p[snp]) | (a != row.c->p[snp]) | (a != row.d->p[snp]);
    usable[snp] = (varies | ((a > margin) & (a < upper))) ? was_usable : 0;
  }
}

/* The factor of a population's own square in (a - b)(c - d), where it is `first` of a and b. */
PG_INLINE double own_factor(const pop_terms *first, const pop_terms *other, const pop_terms *same,
                            const pop_terms *opposite) {
  return first == other ? 0 : (first == same) - (first == opposite);
}

/* `statistic` is a constant. The square of a population on both sides exceeds its expectation by
 * the sampling variance, in the numerator and in the denominator of D alike. */
PG_INLINE row_sums sum_terms(const pg_direct *direct, pg_direct_statistic statistic, quartet row,
                             const double *usable) {
  const double fix_a = direct->correction > 0 ? own_factor(row.a, row.b, row.c, row.d) : 0;
  const double fix_b = direct->correction > 1 ? own_factor(row.b, row.a, row.d, row.c) : 0;
  const double twice_a = fix_a * fix_a, twice_b = fix_b * fix_b;
  const double *with_a = fix_a > 0 ? row.d->p : row.c->p, *with_b = fix_b > 0 ? row.c->p : row.d->p;
  double numerator = 0, denominator = 0, n_used = 0, n_usable = 0;
  PG_OMP(simd reduction(+ : numerator, denominator, n_used, n_usable))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double a = row.a->p[snp], b = row.b->p[snp], c = row.c->p[snp], d = row.d->p[snp];
    const double bias_a = row.a->bias[snp], bias_b = row.b->bias[snp];
    const double used = usable[snp] * (1 - twice_a * (1 - row.a->has_two[snp])) *
                        (1 - twice_b * (1 - row.b->has_two[snp]));
    numerator += used * ((a - b) * (c - d) - fix_a * bias_a - fix_b * bias_b);
    if (statistic == PG_DIRECT_F3_NORMALISED)
      denominator += used * row.a->has_two[snp] * 2 * (a * (1 - a) + bias_a);
    if (statistic == PG_DIRECT_D) {
      denominator += used * ((a + b - 2 * a * b) * (c + d - 2 * c * d) -
                             twice_a * bias_a * (1 - 2 * b) * (1 - 2 * with_a[snp]) -
                             twice_b * bias_b * (1 - 2 * a) * (1 - 2 * with_b[snp]) +
                             4 * twice_a * twice_b * bias_a * bias_b);
    }
    n_used += used;
    n_usable += usable[snp];
  }
  return (row_sums){numerator, statistic == PG_DIRECT_F3 ? n_used : denominator,
                    direct->count_skipped ? n_usable : n_used};
}

PG_INLINE row_sums sum_row(const pg_direct *direct, quartet row) {
  double usable[PG_TILE];
  find_usable(row, direct->poly_only, usable);
  if (direct->statistic == PG_DIRECT_D) return sum_terms(direct, PG_DIRECT_D, row, usable);
  if (direct->statistic == PG_DIRECT_F3_NORMALISED)
    return sum_terms(direct, PG_DIRECT_F3_NORMALISED, row, usable);
  return sum_terms(direct, PG_DIRECT_F3, row, usable);
}

/* Unless it has poly_only or a repeated population, a row's sums are products of its two
 * sides, plane by plane. The planes are those of the numerator, then that of the denominator.
 * Each function below fills them, with zeros at unusable SNPs, and returns the SNPs to count. */
enum { MAX_PLANES = 4 };

PG_INLINE int32_t n_numerator_planes(const pg_direct *direct) {
  return direct->statistic >= PG_DIRECT_F3 ? 3 : 1;
}

PG_INLINE int32_t n_planes(const pg_direct *direct) {
  return n_numerator_planes(direct) + (direct->statistic != PG_DIRECT_F4);
}

PG_INLINE uint64_t find_f4_side(const pg_direct *direct, const pop_terms *a, const pop_terms *b,
                                pg_tile_row *restrict planes, int64_t stride) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    planes[0][snp] = a->p[snp] * b->seen[snp] - b->p[snp] * a->seen[snp];
  if (direct->statistic == PG_DIRECT_D) {
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      planes[stride][snp] =
          a->p[snp] * (b->seen[snp] - b->p[snp]) + b->p[snp] * (a->seen[snp] - a->p[snp]);
    }
  }
  return a->seen_bits & b->seen_bits;
}

/* (a - b)(a - c) is a^2 - a (b + c) + b c. */
PG_INLINE uint64_t find_target_side(const pg_direct *direct, const pop_terms *a,
                                    pg_tile_row *restrict planes, int64_t stride) {
  const bool corrects = direct->correction > 0;
  const double fix = corrects, normalised = direct->statistic == PG_DIRECT_F3_NORMALISED;
  const double *used = corrects ? a->has_two : a->seen;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = a->p[snp], bias = a->bias[snp];
    planes[0][snp] = used[snp] * (p * p - fix * bias);
    planes[stride][snp] = -used[snp] * p;
    planes[2 * stride][snp] = used[snp];
    planes[3 * stride][snp] =
        used[snp] * (normalised * a->has_two[snp] * 2 * (p * (1 - p) + bias) + (1 - normalised));
  }
  return corrects && !direct->count_skipped ? a->two_bits : a->seen_bits;
}

PG_INLINE uint64_t find_sources_side(const pop_terms *b, const pop_terms *c,
                                     pg_tile_row *restrict planes, int64_t stride) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    planes[0][snp] = planes[3 * stride][snp] = b->seen[snp] * c->seen[snp];
    planes[stride][snp] = b->p[snp] * c->seen[snp] + c->p[snp] * b->seen[snp];
    planes[2 * stride][snp] = b->p[snp] * c->p[snp];
  }
  return b->seen_bits & c->seen_bits;
}

#endif
