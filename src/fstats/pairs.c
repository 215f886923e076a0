/* With c = p - 1/2 and q = c^2 less the sampling correction, both zero where p is missing, a SNP
 * that i and j share gives f2 = q_i + q_j - 2 c_i c_j, the product c_i c_j + 1/4, and FST's
 * denominator 1/2 - 2 c_i c_j. So one dense product serves all three. The sum of q_i over the
 * shared SNPs is its total less what j lacks, which costs in proportion to the gaps. */
#include "fstats/pairs.h"

#include <math.h>
#include <string.h>

#include "kernels/gram.h"

typedef struct {
  int64_t width;
  double *centred, *squares; /* a tile: one row for each population */
  pg_strip *strips;
  uint64_t *gaps;       /* by population: the SNPs of the tile that it lacks */
  double *totals;       /* by population: q over the block */
  int64_t *n_gaps;      /* by population */
  double *gram;         /* [i][j], j <= i */
  double *gap_squares;  /* [j][i]: q_i over the gaps of j */
  int64_t *shared_gaps; /* [i][j], j <= i */
  double *cells;        /* [i][j], j <= i: one of the results */
} pair_sums;

typedef enum { VALUES, N_SNPS, NUMERATORS, DENOMINATORS } result_kind;

static pair_sums lay_out(pg_scratch *scratch, int64_t n_pops) {
  const int64_t width = PG_ROUND_UP(n_pops, PG_STRIP);
  pair_sums sums = {.width = width};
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
  memset(sums->n_gaps, 0, row);
  memset(sums->gram, 0, row * (size_t)sums->width);
}

/* The square root of each SNP's weight. */
PG_INLINE void find_scales(pg_simd simd, const pg_pairs *pairs, const pg_sweeper *sweeper,
                           double *scales) {
  pg_tile_counts counts;
  pg_count_pop(simd, sweeper, pairs->outgroup, &counts);
  for (int32_t snp = 0; snp < sweeper->n_snps; snp++)
    scales[snp] = 1 / sqrt(counts.frequency[snp] * (1 - counts.frequency[snp]));
}

/* Returns the SNPs that the population lacks. */
PG_INLINE uint64_t add_terms(pg_simd simd, const pg_pairs *pairs, const pg_tile_counts *counts,
                             const double *scales, const pair_sums *sums, int64_t pop) {
  const double min_count = pairs->min_counts[pop], corrected = pairs->corrected;
  double *restrict centred = sums->centred + pop * PG_TILE;
  double *restrict squares = sums->squares + pop * PG_TILE;
  double total = 0;
  PG_OMP(simd reduction(+ : total))
  for (int64_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts->frequency[snp], n = counts->count[snp], full_scale = scales[snp];
    const double scale = n < min_count ? 0 : full_scale;
    const double bias = corrected * pg_sampling_variance(p, n);
    centred[snp] = (p - 0.5) * scale;
    squares[snp] = ((p - 0.5) * (p - 0.5) - bias) * scale * scale;
    total += squares[snp];
  }
  sums->totals[pop] += total;
  return ~pg_at_least(simd, counts->count, min_count);
}

PG_INLINE void add_gap_squares(const pair_sums *sums, int64_t pop) {
  for (uint64_t gaps = sums->gaps[pop]; gaps != 0; gaps &= gaps - 1) {
    double *restrict to = sums->gap_squares + pop * sums->width;
    for (int64_t strip = 0; strip < sums->width / PG_STRIP; strip++, to += PG_STRIP) {
      const double *from = sums->strips[strip].at[__builtin_ctzll(gaps)];
      PG_OMP(simd)
      for (int32_t other = 0; other < PG_STRIP; other++)
        to[other] += from[other];
    }
  }
}

PG_INLINE void add_gaps(pg_simd simd, const pair_sums *sums, int32_t n_pops) {
  pg_fill_strips(simd, sums->squares, PG_CEIL_DIV(n_pops, PG_STRIP), sums->strips);
  for (int64_t pop = 0; pop < n_pops; pop++) {
    const uint64_t gaps = sums->gaps[pop];
    if (gaps == 0) continue;
    add_gap_squares(sums, pop);
    sums->n_gaps[pop] += (int64_t)pg_count_bits(simd, gaps);
    int64_t *restrict shared = sums->shared_gaps + pop * sums->width;
    const int64_t end = (pop / PG_STRIP + 1) * PG_STRIP;
    PG_OMP(simd)
    for (int64_t other = 0; other < end; other++)
      shared[other] += (int64_t)pg_count_bits(simd, gaps & sums->gaps[other]);
  }
}

/* Fills row i of the `cells`. `kind` and `has_gaps` are constants, so the loop has no branch. */
PG_INLINE void find_row(const pg_pairs *pairs, const pair_sums *sums, int64_t length, int64_t i,
                        result_kind kind, bool has_gaps) {
  const int64_t width = sums->width;
  const double is_fst = pairs->statistic == PG_PAIR_FST, unknown = pairs->unknown;
  const bool is_product = pairs->statistic == PG_PAIR_PRODUCT;
  const double *gram = sums->gram + i * width, *totals = sums->totals;
  double *restrict cells = sums->cells + i * width;
  PG_OMP(simd)
  for (int64_t j = 0; j <= i; j++) {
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
}

PG_INLINE void store(const pg_pairs *pairs, const pair_sums *sums, const pg_sweeper *sweeper,
                     result_kind kind, bool has_gaps, double *restrict results) {
  if (results == NULL) return;
  const int64_t length = sweeper->panel->block_lengths[sweeper->block], width = sums->width;
  for (int64_t i = 0; i < sweeper->panel->n_pops; i++) {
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

PG_INLINE void sum_block(pg_simd simd, const pg_pairs *pairs, pg_sweeper *sweeper) {
  const int32_t n_pops = sweeper->panel->n_pops;
  const pair_sums sums = lay_out(&(pg_scratch){.start = sweeper->scratch}, n_pops);
  double scales[PG_TILE];
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    scales[snp] = 1;
  clear(&sums);
  bool has_gaps = false;
  while (pg_next_tile(sweeper)) {
    if (pairs->outgroup >= 0) find_scales(simd, pairs, sweeper, scales);
    const uint64_t in_tile = UINT64_MAX >> (PG_TILE - sweeper->n_snps);
    uint64_t any_gap = 0;
    for (int32_t pop = 0; pop < n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      sums.gaps[pop] = add_terms(simd, pairs, &counts, scales, &sums, pop) & in_tile;
      any_gap |= sums.gaps[pop];
    }
    pg_fill_strips(simd, sums.centred, PG_CEIL_DIV(n_pops, PG_STRIP), sums.strips);
    pg_add_gram(simd, sums.strips, n_pops, sweeper->n_snps, sums.gram);
    if (any_gap != 0) add_gaps(simd, &sums, n_pops);
    has_gaps |= any_gap != 0;
  }
  store(pairs, &sums, sweeper, VALUES, has_gaps, pairs->values);
  store(pairs, &sums, sweeper, N_SNPS, has_gaps, pairs->n_snps);
  store(pairs, &sums, sweeper, NUMERATORS, has_gaps, pairs->numerators);
  store(pairs, &sums, sweeper, DENOMINATORS, has_gaps, pairs->denominators);
}
PG_DISPATCH_CALL(pair_task, sum_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_sum_pairs(pg_job *job, const pg_panel *panel, const pg_pairs *pairs) {
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, panel->n_pops);
  return pg_sweep_blocks(job, panel, pair_task, pairs, scratch.used);
}
