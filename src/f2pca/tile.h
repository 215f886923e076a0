/* The populations of an F2 PCA at a tile of SNPs, as its loadings and projections need them. */
#ifndef PG_F2PCA_TILE_H
#define PG_F2PCA_TILE_H

#include <string.h>

#include "fstats/grouping.h"

typedef struct {
  bool corrected;   /* for sample size */
  int32_t outgroup; /* whose p (1 - p) divides each SNP's terms; -1 for none */
  /* By population, as multiples of a SNP's diversity: the sampling variance where it shows one
   * allele, and what is added to that variance at every SNP. */
  const double *own_diversity, *tips;
  int32_t n_anchors; /* the first populations, whose mean is each SNP's centre */
  int32_t n_pcs;
  const double *weights; /* populations by PCs: from centred frequencies to loadings */
} pg_f2_axes;

typedef struct {
  /* By population, and zero where it is missing: its frequency less the centre, the sampling
   * variance of that, its number of draws, and 1. */
  pg_tile_row *centred, *noise, *draws, *seen;
  uint64_t *seen_bits;
  pg_tile_row centre, n_anchors;
  pg_tile_row diversity; /* p (1 - q) over pairs of populations, which their noise does not bias */
  pg_tile_row weight;    /* 0 unless two populations are seen */
} pg_f2_tile;

/* Points the tile's rows into `scratch`, or only measures them. */
static inline void pg_take_f2_tile(pg_scratch *scratch, int64_t n_pops, pg_f2_tile *tile) {
  tile->centred = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->noise = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->draws = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->seen = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->seen_bits = PG_TAKE(scratch, uint64_t, n_pops);
}

/* Fills all of `tile` from the sweeper's current SNPs. */
PG_INLINE void pg_read_f2_tile(pg_simd simd, const pg_f2_axes *axes, const pg_sweeper *sweeper,
                               pg_f2_tile *tile) {
  const int32_t n_pops = sweeper->grouping->n_pops;
  const double corrected = axes->corrected;
  pg_tile_row total = {0}, n_anchors = {0}, total_of_all = {0}, within = {0}, n_seen = {0};
  for (int32_t pop = 0; pop < n_pops; pop++) {
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, pop, &counts);
    pg_sampling_variances(&counts, tile->noise[pop]);
    const double is_anchor = pop < axes->n_anchors;
    double *restrict p = tile->centred[pop], *restrict draws = tile->draws[pop];
    double *restrict seen = tile->seen[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      p[snp] = counts.frequency[snp];
      draws[snp] = counts.count[snp];
      seen[snp] = PG_MIN(draws[snp], 1);
      total[snp] += is_anchor * p[snp];
      n_anchors[snp] += is_anchor * seen[snp];
      total_of_all[snp] += p[snp];
      within[snp] += p[snp] * (1 - p[snp]);
      n_seen[snp] += seen[snp];
    }
    tile->seen_bits[pop] = pg_at_least(simd, counts.count, 1);
  }
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = axes->outgroup < 0 ? 0 : tile->centred[axes->outgroup][snp];
    const double n = n_seen[snp], sum = total_of_all[snp];
    tile->weight[snp] = (n >= 2) / (p > 0 && p < 1 ? p * (1 - p) : 1);
    tile->diversity[snp] = (sum * (n - sum) - within[snp]) / PG_MAX(n * (n - 1), 1);
    tile->centre[snp] = total[snp] / PG_MAX(n_anchors[snp], 1);
    tile->n_anchors[snp] = n_anchors[snp];
  }
  for (int32_t pop = 0; pop < n_pops; pop++) {
    double *restrict centred = tile->centred[pop], *restrict noise = tile->noise[pop];
    const double *seen = tile->seen[pop], *draws = tile->draws[pop];
    const double alone = axes->own_diversity[pop], tip = axes->tips[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      const double share = seen[snp] * (tip + (draws[snp] < 2 ? alone : 0));
      centred[snp] = (centred[snp] - tile->centre[snp]) * seen[snp];
      noise[snp] = corrected * (noise[snp] + share * tile->diversity[snp]);
    }
  }
}

/* Sums over the SNPs at which a population shows two alleles: of 1, and with the tile's weights, of
 * the diversity and of its own p (1 - p). */
enum { PG_OWN_SNPS, PG_OWN_EXPECTED, PG_OWN_DIVERSITY, PG_OWN_SUMS };

/* Adds one population's PG_OWN_SUMS over the tile to `sums`. */
PG_INLINE void pg_add_own_diversity(const pg_f2_tile *tile, const double *draws,
                                    const double *variances, double *sums) {
  double n_snps = 0, expected = 0, own = 0;
  PG_OMP(simd reduction(+ : n_snps, expected, own))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double counts = draws[snp] < 2 ? 0 : 1, weight = counts * tile->weight[snp];
    n_snps += counts;
    expected += weight * tile->diversity[snp];
    own += weight * draws[snp] * variances[snp];
  }
  sums[PG_OWN_SNPS] += n_snps;
  sums[PG_OWN_EXPECTED] += expected;
  sums[PG_OWN_DIVERSITY] += own;
}

/* Writes to `sums` one weighted sum of `n_rows` rows for each column of `weights`. */
PG_INLINE void pg_weigh_rows(pg_tile_row *rows, int32_t n_rows, const double *weights,
                             int32_t n_columns, pg_tile_row *sums) {
  enum { PART = PG_TILE / 2 }; /* fits the registers */
  for (int32_t column = 0; column < n_columns; column++, weights += n_rows) {
    for (int32_t first = 0; first < PG_TILE; first += PART) {
      double sum[PART] = {0};
      for (int32_t row = 0; row < n_rows; row++) {
#pragma GCC unroll 32
        for (int32_t snp = 0; snp < PART; snp++)
          sum[snp] += weights[row] * rows[row][first + snp];
      }
      memcpy(&sums[column][first], sum, sizeof sum);
    }
  }
}

#endif
