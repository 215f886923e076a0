#include "fstats/direct.h"

/* A population at a tile. Its flags are 0 or 1, so that they multiply. */
typedef struct {
  double p[PG_TILE], seen[PG_TILE];
  double has_two[PG_TILE], bias[PG_TILE]; /* for f3; the bias is p (1 - p) / (n - 1) */
} pop_terms;

typedef struct {
  const pop_terms *a, *b, *c, *d;
} quartet;

typedef struct {
  double numerator, denominator, n_snps;
} row_sums;

PG_INLINE void find_terms(const pg_tile_counts *counts, bool for_f3, pop_terms *restrict terms) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    terms->p[snp] = counts->frequency[snp];
    terms->seen[snp] = counts->count[snp] > 0 ? 1 : 0;
  }
  if (!for_f3) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts->frequency[snp], n = counts->count[snp];
    terms->has_two[snp] = n > 1 ? 1 : 0;
    terms->bias[snp] = p * (1 - p) / (n - 1 + (n < 2 ? 2 : 0));
  }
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

PG_INLINE void sum_block(pg_simd simd, const pg_direct *direct, pg_sweeper *sweeper) {
  const int64_t n_rows = direct->n_rows, first = sweeper->block * n_rows;
  pop_terms *terms = sweeper->scratch;
  for (int64_t at = first; at < first + n_rows; at++)
    direct->numerators[at] = direct->denominators[at] = direct->n_snps[at] = 0;
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < sweeper->panel->n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      find_terms(&counts, direct->statistic >= PG_DIRECT_F3, &terms[pop]);
    }
    for (int64_t row = 0; row < n_rows; row++) {
      const int32_t *pops = direct->pops + row;
      const row_sums sums =
          sum_row(direct, (quartet){&terms[pops[0]], &terms[pops[n_rows]], &terms[pops[2 * n_rows]],
                                    &terms[pops[3 * n_rows]]});
      direct->numerators[first + row] += sums.numerator;
      direct->denominators[first + row] += sums.denominator;
      direct->n_snps[first + row] += sums.n_snps;
    }
  }
}
PG_BLOCK_TASK(direct_task, sum_block);

bool pg_sum_direct(pg_job *job, const pg_panel *panel, const pg_direct *direct) {
  return pg_sweep_blocks(job, panel, direct_task, direct,
                         panel->n_pops * (int64_t)sizeof(pop_terms));
}
