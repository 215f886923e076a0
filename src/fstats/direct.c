#include "fstats/direct.h"

/* A population at a tile. Its flags are 0 or 1, so that they multiply. */
typedef struct {
  double p[PG_TILE], seen[PG_TILE];
  double has_two[PG_TILE], bias[PG_TILE]; /* for f3; the bias is p (1 - p) / (n - 1) */
  uint64_t seen_bits, padding[7];         /* to whole cache lines */
} pop_terms;

/* Two populations at a tile, zero where either lacks the SNP. A row of f4 or D is a dot product of
 * its two sides, which many rows share. */
typedef struct {
  double difference[PG_TILE];
  double mismatch[PG_TILE]; /* for D: the chance that an allele from each differ */
  uint64_t seen_bits, padding[7];
} side_terms;

typedef struct {
  const pop_terms *a, *b, *c, *d;
} quartet;

typedef struct {
  double numerator, denominator, n_snps;
} row_sums;

PG_INLINE void find_terms(const pg_tile_counts *counts, bool for_f3, pop_terms *restrict terms) {
  uint64_t seen_bits = 0;
  PG_OMP(simd reduction(| : seen_bits))
  for (int64_t snp = 0; snp < PG_TILE; snp++) {
    terms->p[snp] = counts->frequency[snp];
    terms->seen[snp] = counts->count[snp] > 0 ? 1 : 0;
    seen_bits |= (uint64_t)(counts->count[snp] > 0) << snp;
  }
  terms->seen_bits = seen_bits;
  if (!for_f3) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts->frequency[snp], n = counts->count[snp];
    terms->has_two[snp] = n > 1 ? 1 : 0;
    terms->bias[snp] = pg_sampling_variance(p, n);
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

PG_INLINE void add_row(const pg_direct *direct, int64_t at, row_sums sums) {
  direct->numerators[at] += sums.numerator;
  direct->denominators[at] += sums.denominator;
  direct->n_snps[at] += sums.n_snps;
}

/* f3 and poly_only depend on both sides of a row at once. */
static bool splits_into_sides(const pg_direct *direct) {
  return direct->statistic <= PG_DIRECT_D && direct->poly_only == 0;
}

PG_INLINE void add_whole_rows(const pg_direct *direct, const pop_terms *terms, int64_t first) {
  for (int64_t row = 0; row < direct->n_rows; row++) {
    const int32_t *left = direct->sides + direct->row_sides[row];
    const int32_t *right = direct->sides + direct->row_sides[direct->n_rows + row];
    const quartet pops = {&terms[left[0]], &terms[left[direct->n_sides]], &terms[right[0]],
                          &terms[right[direct->n_sides]]};
    add_row(direct, first + row, sum_row(direct, pops));
  }
}

PG_INLINE void find_side(const pop_terms *a, const pop_terms *b, bool as_d,
                         side_terms *restrict side) {
  side->seen_bits = a->seen_bits & b->seen_bits;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    side->difference[snp] = a->p[snp] * b->seen[snp] - b->p[snp] * a->seen[snp];
  if (!as_d) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    side->mismatch[snp] =
        a->p[snp] * (b->seen[snp] - b->p[snp]) + b->p[snp] * (a->seen[snp] - a->p[snp]);
  }
}

/* An OpenMP reduction would add its lanes one after another. */
PG_INLINE double dot(const double *x, const double *y) {
  double sums[8] = {0};
#pragma GCC unroll 8
  for (int32_t snp = 0; snp < PG_TILE; snp += 8) {
    PG_OMP(simd)
    for (int32_t lane = 0; lane < 8; lane++)
      sums[lane] += x[snp + lane] * y[snp + lane];
  }
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

PG_INLINE void add_rows_by_sides(pg_simd simd, const pg_direct *direct, const pop_terms *terms,
                                 side_terms *sides, int64_t first) {
  const bool as_d = direct->statistic == PG_DIRECT_D;
  for (int64_t side = 0; side < direct->n_sides; side++) {
    const int32_t *pops = direct->sides + side;
    find_side(&terms[pops[0]], &terms[pops[direct->n_sides]], as_d, &sides[side]);
  }
  for (int64_t row = 0; row < direct->n_rows; row++) {
    const side_terms *left = &sides[direct->row_sides[row]];
    const side_terms *right = &sides[direct->row_sides[direct->n_rows + row]];
    const double n_snps = (int32_t)pg_count_bits(simd, left->seen_bits & right->seen_bits);
    add_row(direct, first + row,
            (row_sums){dot(left->difference, right->difference),
                       as_d ? dot(left->mismatch, right->mismatch) : n_snps, n_snps});
  }
}

PG_INLINE void sum_block(pg_simd simd, const pg_direct *direct, pg_sweeper *sweeper) {
  const int32_t n_pops = sweeper->panel->n_pops;
  const int64_t first = sweeper->block * direct->n_rows;
  pop_terms *terms = sweeper->scratch;
  for (int64_t at = first; at < first + direct->n_rows; at++)
    direct->numerators[at] = direct->denominators[at] = direct->n_snps[at] = 0;
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      find_terms(&counts, direct->statistic >= PG_DIRECT_F3, &terms[pop]);
    }
    if (splits_into_sides(direct)) {
      add_rows_by_sides(simd, direct, terms, (side_terms *)(terms + n_pops), first);
    } else {
      add_whole_rows(direct, terms, first);
    }
  }
}
PG_DISPATCH_CALL(direct_task, sum_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_sum_direct(pg_job *job, const pg_panel *panel, const pg_direct *direct) {
  const int64_t n_sides = splits_into_sides(direct) ? direct->n_sides : 0;
  return pg_sweep_blocks(job, panel, direct_task, direct,
                         panel->n_pops * (int64_t)sizeof(pop_terms) +
                             n_sides * (int64_t)sizeof(side_terms));
}
