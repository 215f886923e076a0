/* What one SNP adds to a row of f3, f4 or D. */
#ifndef PG_DIRECT_TERMS_H
#define PG_DIRECT_TERMS_H

#include "fstats/direct.h"

/* A population at a tile. Its flags are 0 or 1, so that they multiply. */
typedef struct {
  pg_tile_row p, seen;
  pg_tile_row has_two, bias;                /* for f3; the bias is the sampling variance */
  uint64_t seen_bits, two_bits, padding[6]; /* to whole cache lines */
} pop_terms;

typedef struct {
  const pop_terms *a, *b, *c, *d;
} quartet;

typedef struct {
  double numerator, denominator, n_snps;
} row_sums;

PG_INLINE void find_terms(pg_simd simd, const pg_tile_counts *counts, bool for_f3,
                          pop_terms *restrict terms) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    terms->p[snp] = counts->frequency[snp];
    terms->seen[snp] = counts->count[snp] > 0 ? 1 : 0;
  }
  terms->seen_bits = pg_at_least(simd, counts->count, 1);
  if (!for_f3) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    terms->has_two[snp] = counts->count[snp] > 1 ? 1 : 0;
    terms->bias[snp] = pg_sampling_variance(counts->frequency[snp], counts->count[snp]);
  }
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

PG_INLINE row_sums sum_f4(quartet row, const double *usable, bool as_d) {
  double numerator = 0, denominator = 0, n_snps = 0;
  PG_OMP(simd reduction(+ : numerator, denominator, n_snps))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double a = row.a->p[snp], b = row.b->p[snp], c = row.c->p[snp], d = row.d->p[snp];
    numerator += usable[snp] * (a - b) * (c - d);
    denominator += usable[snp] * (a + b - 2 * a * b) * (c + d - 2 * c * d);
    n_snps += usable[snp];
  }
  return (row_sums){numerator, as_d ? denominator : n_snps, n_snps};
}

PG_INLINE row_sums sum_f3(const pg_direct *direct, quartet row, const double *usable) {
  const double fix_target = direct->correction > 0 && row.a != row.b && row.a != row.d;
  const double fix_source = direct->correction == 2 && row.b == row.d && row.a != row.b;
  double numerator = 0, heterozygosity = 0, n_used = 0, n_usable = 0;
  PG_OMP(simd reduction(+ : numerator, heterozygosity, n_used, n_usable))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double a = row.a->p[snp], bias = row.a->bias[snp];
    const double used = usable[snp] * (1 - fix_target * (1 - row.a->has_two[snp])) *
                        (1 - fix_source * (1 - row.b->has_two[snp]));
    numerator += used * ((a - row.b->p[snp]) * (a - row.d->p[snp]) - fix_target * bias -
                         fix_source * row.b->bias[snp]);
    heterozygosity += used * 2 * (a * (1 - a) + bias);
    n_used += used;
    n_usable += usable[snp];
  }
  return (row_sums){numerator, direct->statistic == PG_DIRECT_F3 ? n_used : heterozygosity,
                    direct->count_skipped ? n_usable : n_used};
}

PG_INLINE row_sums sum_row(const pg_direct *direct, quartet row) {
  double usable[PG_TILE];
  find_usable(row, direct->poly_only, usable);
  if (direct->statistic == PG_DIRECT_F4) return sum_f4(row, usable, false);
  if (direct->statistic == PG_DIRECT_D) return sum_f4(row, usable, true);
  return sum_f3(direct, row, usable);
}

/* Unless it has poly_only or a repeated population of f3, a row's sums are products of its two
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
        used[snp] * (normalised * 2 * (p * (1 - p) + bias) + (1 - normalised));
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
