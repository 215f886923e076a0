/* With c = p - 1/2 and q = c^2 less the sampling correction, both zero where p is missing, a SNP
 * that i and j share gives f2 = q_i + q_j - 2 c_i c_j, the product c_i c_j + 1/4, and FST's
 * denominator 1/2 - 2 c_i c_j. So one dense product serves all three. The sum of q_i over the
 * shared SNPs is its total less what j lacks, which costs in proportion to the gaps. */
#include "fstats/pairs.h"

#include <math.h>
#include <string.h>

#include "kernels/gram.h"

typedef struct {
  const pg_pop_pairs *pairs;
  int32_t n_columns; /* every pair has one of the first n_columns populations */
} pair_plan;

typedef struct {
  int64_t width, n_columns;
  double *centred, *squares; /* a tile: one row for each population */
  pg_strip *strips;
  uint64_t *gaps;       /* by population: the SNPs of the tile that it lacks */
  double *totals;       /* by population: q over the block */
  int64_t *n_gaps;      /* by population */
  double *gram;         /* [i][j], j <= i */
  double *gap_squares;  /* [j][i]: q_i over the gaps of j */
  int64_t *shared_gaps; /* [i][j], j <= i */
  double *cells;        /* [i][j], j <= i: one of the results */
  double *draws;        /* for centring; as `centred` */
  pg_own_term *own;
} pair_sums;

typedef enum { VALUES, N_SNPS, NUMERATORS, DENOMINATORS } result_kind;

static pair_sums lay_out(pg_scratch *scratch, const pair_plan *plan, int64_t n_pops) {
  const int64_t width = PG_ROUND_UP(n_pops, PG_STRIP);
  pair_sums sums = {.width = width, .n_columns = plan->n_columns};
  sums.centred = PG_TAKE(scratch, double, (width * PG_TILE));
  sums.squares = PG_TAKE(scratch, double, (width * PG_TILE));
  sums.strips = PG_TAKE(scratch, pg_strip, width / PG_STRIP);
  sums.gaps = PG_TAKE(scratch, uint64_t, width);
  sums.totals = PG_TAKE(scratch, double, width);
  sums.n_gaps = PG_TAKE(scratch, int64_t, width);
  sums.gram = PG_TAKE(scratch, double, (width * width));
  sums.gap_squares = PG_TAKE(scratch, double, (width * width));
  sums.shared_gaps = PG_TAKE(scratch, int64_t, (width * width));
  sums.cells = PG_TAKE(scratch, double, (width * width));
  sums.draws = PG_TAKE(scratch, double, (width * PG_TILE));
  sums.own = PG_TAKE(scratch, pg_own_term, width);
  return sums;
}

static void clear(const pair_sums *sums) {
  const size_t row = 8 * (size_t)sums->width;
  for (int64_t pop = 0; pop < sums->width; pop++) {
    if (sums->n_gaps[pop] == 0) continue;
    memset(sums->gap_squares + pop * sums->width, 0, row);
    memset(sums->shared_gaps + pop * sums->width, 0, row);
  }
  memset(sums->totals, 0, row);
  memset(sums->own, 0, sizeof *sums->own * (size_t)sums->width);
  memset(sums->n_gaps, 0, row);
  memset(sums->gram, 0, row * (size_t)sums->width);
}

/* The square root of each SNP's weight. */
PG_INLINE void find_scales(pg_simd simd, const pg_pop_pairs *pairs, const pg_sweeper *sweeper,
                           double *scales) {
  pg_tile_counts counts;
  pg_count_pop(simd, sweeper, pairs->outgroup, &counts);
  for (int32_t snp = 0; snp < sweeper->n_snps; snp++)
    scales[snp] = 1 / sqrt(counts.frequency[snp] * (1 - counts.frequency[snp]));
}

/* Fills the population's c and q, and returns the sum of q. Both are zero under `fewest` draws. */
PG_INLINE double find_terms(const pg_pop_pairs *pairs, const pg_tile_counts *counts, double fewest,
                            const double *scales, const pair_sums *sums, int64_t pop) {
  const double corrected = pairs->corrected;
  double *restrict centred = sums->centred + pop * PG_TILE;
  double *restrict squares = sums->squares + pop * PG_TILE;
  double total = 0;
  pg_sampling_variances(counts, squares);
  PG_OMP(simd reduction(+ : total))
  for (int64_t snp = 0; snp < PG_TILE; snp++) {
    const double c = counts->frequency[snp] - 0.5, full_scale = scales[snp];
    const double scale = counts->count[snp] < fewest ? 0 : full_scale;
    centred[snp] = c * scale;
    squares[snp] = (c * c - corrected * squares[snp]) * scale * scale;
    total += squares[snp];
  }
  return total;
}

/* Fills `centred`, `squares` and `gaps`, and returns the SNPs that any population lacks. */
PG_INLINE uint64_t add_terms(pg_simd simd, const pg_pop_pairs *pairs, const pg_sweeper *sweeper,
                             const double *scales, const pair_sums *sums) {
  uint64_t any_gap = 0;
  for (int64_t pop = 0; pop < sweeper->grouping->n_pops; pop++) {
    const double fewest = pairs->centring != NULL ? 1 : pairs->min_counts[pop];
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, (int32_t)pop, &counts);
    const double total = find_terms(pairs, &counts, fewest, scales, sums, pop);
    sums->gaps[pop] = ~pg_at_least(simd, counts.count, fewest) & pg_snps_of_tile(sweeper);
    any_gap |= sums->gaps[pop];
    if (pairs->centring != NULL) {
      memcpy(sums->draws + pop * PG_TILE, counts.count, sizeof counts.count);
    } else {
      sums->totals[pop] += total;
    }
  }
  if (pairs->centring != NULL) {
    const pg_centred_tile tile = {sums->centred, sums->draws,  pairs->min_counts,
                                  sums->squares, sums->totals, sums->own};
    pg_centre_tile(simd, pairs->centring, sweeper, &tile);
  }
  return any_gap;
}

PG_INLINE void add_gap_squares(const pair_sums *sums, int64_t pop) {
  const int64_t end = pop < sums->n_columns ? sums->width : sums->n_columns;
  for (int64_t first = 0; first < end; first += PG_STRIP) {
    double total[PG_STRIP], *to = sums->gap_squares + pop * sums->width + first;
    memcpy(total, to, sizeof total);
    for (uint64_t gaps = sums->gaps[pop]; gaps != 0; gaps &= gaps - 1) {
      const double *from = sums->strips[first / PG_STRIP].at[__builtin_ctzll(gaps)];
#pragma GCC unroll 16
      for (int32_t other = 0; other < PG_STRIP; other++)
        total[other] += from[other];
    }
    memcpy(to, total, sizeof total);
  }
}

PG_INLINE void add_gaps(pg_simd simd, const pair_sums *sums, int32_t n_pops, bool with_squares) {
  if (with_squares)
    pg_fill_strips(simd, sums->squares, PG_CEIL_DIV(n_pops, PG_STRIP), sums->strips);
  for (int64_t pop = 0; pop < n_pops; pop++) {
    const uint64_t gaps = sums->gaps[pop];
    if (gaps == 0) continue;
    if (with_squares) add_gap_squares(sums, pop);
    sums->n_gaps[pop] += (int64_t)pg_count_bits(simd, gaps);
    const int64_t end = PG_ROUND_UP(PG_MIN(pop + 1, sums->n_columns), PG_STRIP);
    pg_add_counts(simd, sums->gaps, end, gaps, sums->shared_gaps + pop * sums->width);
  }
}

/* Fills row i of the `cells`. `kind` and `has_gaps` are constants, so the loop has no branch. */
PG_INLINE void find_row(const pg_pop_pairs *pairs, const pair_sums *sums, int64_t length, int64_t i,
                        result_kind kind, bool has_gaps) {
  const int64_t width = sums->width;
  const double is_fst = pairs->statistic == PG_PAIR_FST, unknown = pairs->unknown;
  const bool is_product = pairs->statistic == PG_PAIR_PRODUCT;
  const double *gram = sums->gram + i * width, *totals = sums->totals;
  double *restrict cells = sums->cells + i * width;
  const int64_t end = PG_MIN(i + 1, sums->n_columns);
  PG_OMP(simd)
  for (int64_t j = 0; j < end; j++) {
    double n = (double)length, f2 = totals[i] + totals[j] - 2 * gram[j];
    if (has_gaps) {
      n += (int32_t)(sums->shared_gaps[i * width + j] - sums->n_gaps[i] - sums->n_gaps[j]);
      f2 -= sums->gap_squares[j * width + i] + sums->gap_squares[i * width + j];
    }
    const double product = gram[j] + n / 4, numerator = is_product ? product : f2;
    const double denominator = n - is_fst * (n / 2 + 2 * gram[j]), value = numerator / denominator;
    if (kind == VALUES) cells[j] = denominator > 0 ? value : unknown;
    if (kind == N_SNPS) cells[j] = n;
    if (kind == NUMERATORS) cells[j] = denominator > 0 ? numerator : 0;
    if (kind == DENOMINATORS) cells[j] = denominator;
  }
  if (!is_product && (kind == VALUES || kind == NUMERATORS)) cells[i] = 0;
  if (pairs->centring != NULL) cells[i] = kind == N_SNPS ? sums->own[i].n_snps : sums->own[i].sum;
}

PG_INLINE void store(const pg_pop_pairs *pairs, const pair_sums *sums, const pg_sweeper *sweeper,
                     result_kind kind, bool has_gaps, double *restrict results) {
  if (results == NULL) return;
  const int64_t length = sweeper->grouping->block_lengths[sweeper->block], width = sums->width;
  for (int64_t i = 0; i < sweeper->grouping->n_pops; i++) {
    if (has_gaps) {
      find_row(pairs, sums, length, i, kind, true);
    } else {
      find_row(pairs, sums, length, i, kind, false);
    }
  }
  results += sweeper->block * pairs->n_pairs;
  for (int64_t pair = 0; pair < pairs->n_pairs; pair++) {
    const int64_t first = pairs->first[pair], second = pairs->second[pair];
    results[pair] = sums->cells[PG_MAX(first, second) * width + PG_MIN(first, second)];
  }
}

/* Whether a pair's sum has terms of one population, as well as products. */
static inline bool has_squares(const pg_pop_pairs *pairs) {
  return pairs->statistic != PG_PAIR_PRODUCT &&
         (pairs->centring == NULL || pairs->centring->pilot != NULL);
}

PG_INLINE void sum_block(pg_simd simd, const pair_plan *plan, pg_sweeper *sweeper) {
  const pg_pop_pairs *pairs = plan->pairs;
  const int32_t n_pops = sweeper->grouping->n_pops;
  const pair_sums sums = lay_out(&(pg_scratch){.start = sweeper->scratch}, plan, n_pops);
  double scales[PG_TILE];
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    scales[snp] = 1;
  clear(&sums);
  bool has_gaps = false;
  while (pg_next_tile(sweeper)) {
    if (pairs->outgroup >= 0) find_scales(simd, pairs, sweeper, scales);
    const uint64_t any_gap = add_terms(simd, pairs, sweeper, scales, &sums);
    pg_fill_strips(simd, sums.centred, PG_CEIL_DIV(n_pops, PG_STRIP), sums.strips);
    pg_add_products(simd, sums.strips, n_pops, sums.strips, plan->n_columns, sweeper->n_snps,
                    sums.gram, sums.width);
    if (any_gap != 0) add_gaps(simd, &sums, n_pops, has_squares(pairs));
    has_gaps |= any_gap != 0;
  }
  store(pairs, &sums, sweeper, VALUES, has_gaps, pairs->values);
  store(pairs, &sums, sweeper, N_SNPS, has_gaps, pairs->n_snps);
  store(pairs, &sums, sweeper, NUMERATORS, has_gaps, pairs->numerators);
  store(pairs, &sums, sweeper, DENOMINATORS, has_gaps, pairs->denominators);
}
PG_DISPATCH_CALL(pair_task, sum_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_sum_pairs(pg_job *job, const pg_grouping *grouping, const pg_pop_pairs *pairs) {
  pg_scratch scratch = {.only_measures = true};
  pair_plan plan = {.pairs = pairs};
  for (int64_t pair = 0; pair < pairs->n_pairs; pair++)
    plan.n_columns = PG_MAX(plan.n_columns, PG_MIN(pairs->first[pair], pairs->second[pair]) + 1);
  lay_out(&scratch, &plan, grouping->n_pops);
  return pg_sweep_blocks(job, grouping, pair_task, &plan, scratch.used);
}
