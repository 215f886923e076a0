/* The sums that place new populations on an F2 PCA. */
#ifndef PG_F2PCA_PROJECTION_H
#define PG_F2PCA_PROJECTION_H

#include "f2pca/tile.h"

/* The new populations are the `second` grouping of the fitted one. */
typedef struct {
  pg_f2_axes axes;
  const double *anchor_weights; /* anchors by PCs, as the axes' weights */
  const int32_t *swapped;       /* the SNPs at which the new genotypes count the other allele */
  /* The share of each fitted population's noise that a new one has too, as compressed columns. */
  const int32_t *in_fit_starts, *in_fit_pops;
  const double *in_fit_shares;

  /* Results, by new populations by blocks. Each is a sum over the SNPs of a new population x and
   * over the anchors j, with every term on the SNPs that its own populations have.
   * `f3`: of F3(j; x, i) for each fitted i; without `n_shared`, up to a constant.
   * `noise`: of the sampling variance of each anchor.
   * `overlaps`: of -F2(i, j) / 2 times the weights of i and j, over all i, for each two PCs; the
   * anchors' noise is still in them. Then of F2(i, j) over the anchors i; of F2(x, j); and of 1.
   * Then of the diversity where x shows one allele; and its sums of pg_add_own_diversity().
   * `n_shared`: the SNPs that x has with j and i, anchors first; NULL if no fitted one has gaps. */
  double *f3, *noise, *overlaps;
  int32_t *n_shared;
} pg_f2_projection;

/* The sums of `overlaps` that are a new population's own, and follow the products. */
enum {
  PG_NEW_DISTANCES,
  PG_NEW_SNPS,
  PG_NEW_ALONE,
  PG_NEW_OWN,
  PG_NEW_SUMS = PG_NEW_OWN + PG_OWN_SUMS
};

/* The length of `overlaps` for one new population and block. */
static inline int32_t pg_n_overlaps(int32_t n_pcs) {
  return n_pcs * n_pcs + 1 + PG_NEW_SUMS;
}

/* Fills the results of `projection`, which the caller allocates, in one pass over the fitted
 * `grouping` and the new one. The two must have the same SNPs and blocks. False if the job failed.
 */
bool pg_sum_projection(pg_job *job, const pg_grouping *grouping,
                       const pg_f2_projection *projection);

#endif
