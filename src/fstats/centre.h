/* f2 of populations that lack different SNPs.
 *
 * f2(i, j) is G_ii + G_jj - 2 G_ij, where G_ij is a mean over the SNPs that both have, centred on
 * the anchors: a few well-covered populations. If they have two alleles at every SNP, it is the
 * mean of (c_i - m)(c_j - m), with m their mean.
 *
 * Otherwise such a centre would change from SNP to SNP, and G_ij is the mean of c_i c_j - u_i -
 * u_j. u_i is the mean of (c_i c_k + c_i c_l - c_k c_l) / 2 over the pairs of other anchors that
 * have the SNP, which holds no population's own drift or sampling noise. Its expectation depends on
 * which anchors those are. A pilot estimate of each product gives it, and puts every SNP on the
 * footing of all anchors. */
#ifndef PG_FSTATS_CENTRE_H
#define PG_FSTATS_CENTRE_H

#include "fstats/grouping.h"

/* Sums over a set of SNPs: their number, those that two anchors have, and p (1 - p) at these. */
enum { PG_LEVEL_SNPS, PG_LEVEL_KNOWN, PG_LEVEL_DIVERSITY, PG_LEVEL_SUMS };

/* The sets are each population's SNPs, then those of each own term, then all SNPs. */
static inline int64_t pg_n_levels(int64_t n_pops) {
  return PG_LEVEL_SUMS * (2 * n_pops + 1);
}

typedef struct {
  int32_t n_anchors;   /* they are the first populations */
  const double *pilot; /* c_k c_i, 0 for k = i: anchors by populations by blocks; or NULL */
  double *levels;      /* added to: sums by sets by blocks */
} pg_centring;

/* G_ii, over a block. */
typedef struct {
  double sum, n_snps;
} pg_own_term;

/* Rows of PG_TILE values for each population, zero where it has no call; and values for each. */
typedef struct {
  double *centred; /* c_i; without a pilot, it becomes c_i - m */
  const double *draws;
  const int32_t *min_counts; /* the draws that its own term needs */
  double *squares;           /* the estimate of c_i^2; with a pilot, it becomes 2 u_i */
  double *totals;            /* added to: 2 u_i */
  pg_own_term *own;          /* added to */
} pg_centred_tile;

void pg_centre_tile(pg_simd simd, const pg_centring *centring, const pg_sweeper *sweeper,
                    const pg_centred_tile *tile);

#endif
