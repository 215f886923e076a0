/* The populations of an F2 PCA at a tile of SNPs, as its loadings and projections need them. */
#ifndef PG_F2_TILE_H
#define PG_F2_TILE_H

#include <string.h>

#include "fstats/panel.h"

typedef struct {
  bool corrected;            /* for sample size */
  int32_t outgroup;          /* whose p (1 - p) divides each SNP's terms; -1 for none */
  const int32_t *min_counts; /* a population with fewer alleles at a SNP is missing there */
  int32_t n_anchors;         /* the first populations, whose mean is each SNP's centre */
  int32_t n_pcs;
  const double *weights; /* populations by PCs: from centred frequencies to loadings */
} pg_f2_axes;

typedef struct {
  /* By population, and zero where it is missing: its frequency less the centre, the sampling
   * variance of that, and 1. */
  pg_tile_row *centred, *noise, *seen;
  uint64_t *seen_bits;
  pg_tile_row centre, n_anchors;
  pg_tile_row weight; /* 0 unless two populations are seen */
} pg_f2_tile;

static inline void pg_take_f2_tile(pg_scratch *scratch, int64_t n_pops, pg_f2_tile *tile) {
  tile->centred = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->noise = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->seen = PG_TAKE(scratch, pg_tile_row, n_pops);
  tile->seen_bits = PG_TAKE(scratch, uint64_t, n_pops);
}

PG_INLINE void pg_read_f2_tile(pg_simd simd, const pg_f2_axes *axes, const pg_sweeper *sweeper,
                               pg_f2_tile *tile) {
  const int32_t n_pops = sweeper->panel->n_pops;
  const double corrected = axes->corrected;
  pg_tile_row total = {0}, n_anchors = {0};
  uint64_t seen_once = 0, seen_twice = 0;
  for (int32_t pop = 0; pop < n_pops; pop++) {
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, pop, &counts);
    const double min_count = axes->min_counts[pop], is_anchor = pop < axes->n_anchors;
    double *restrict p = tile->centred[pop], *restrict noise = tile->noise[pop];
    double *restrict seen = tile->seen[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      p[snp] = counts.frequency[snp];
      noise[snp] = corrected * pg_sampling_variance(p[snp], counts.count[snp]);
      seen[snp] = counts.count[snp] < min_count ? 0 : 1;
      total[snp] += is_anchor * seen[snp] * p[snp];
      n_anchors[snp] += is_anchor * seen[snp];
    }
    tile->seen_bits[pop] = pg_at_least(simd, counts.count, min_count);
    seen_twice |= seen_once & tile->seen_bits[pop];
    seen_once |= tile->seen_bits[pop];
  }
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = axes->outgroup < 0 ? 0 : tile->centred[axes->outgroup][snp];
    tile->weight[snp] = (double)(seen_twice >> snp & 1U) / (p > 0 && p < 1 ? p * (1 - p) : 1);
    tile->centre[snp] = total[snp] / PG_MAX(n_anchors[snp], 1);
    tile->n_anchors[snp] = n_anchors[snp];
  }
  for (int32_t pop = 0; pop < n_pops; pop++) {
    double *restrict centred = tile->centred[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++)
      centred[snp] = (centred[snp] - tile->centre[snp]) * tile->seen[pop][snp];
  }
}

/* One weighted sum of the first `n_rows` rows for each column of `weights`. */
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
