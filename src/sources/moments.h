/* The sums by block from which targets are fitted as mixtures of references.
 *
 * At a SNP, a target has the frequency t in n draws, and reference i has s_i, with the sampling
 * variance v_i. With c_i = s_i - s_0, the squared distance from t to a mixture with weights w is
 * r - 2 sum w_i b_i + sum w_i w_j G_ij, over i, j >= 1. Each SNP counts n times, and only if every
 * reference has two draws. */
#ifndef PG_SOURCES_MOMENTS_H
#define PG_SOURCES_MOMENTS_H

#include "fstats/grouping.h"

/* Positions among the cells of one target and block. Cell 0 is r = (t - s_0)^2 - v_0, which keeps
 * the target's own noise, and cell i is b_i = (t - s_0) c_i - v_0. */
typedef struct {
  int32_t n_references;
  int32_t draws;    /* the sum of n */
  int32_t products; /* G_ij = c_i c_j - v_0, less v_i if i = j: the lower triangle by rows */
  int32_t noise;    /* n times the sampling variance of t, where n >= 2 */
  int32_t seen_twice, seen; /* the SNPs with n >= 2, and with n >= 1 */
  int32_t n_cells;
} pg_moment_cells;

/* The layout for one or more references. */
static inline pg_moment_cells pg_moment_cells_of(int32_t n_references) {
  const int32_t noise = n_references + 1 + n_references * (n_references - 1) / 2;
  return (pg_moment_cells){n_references, n_references, n_references + 1, noise,
                           noise + 1,    noise + 2,    noise + 3};
}

/* The grouping's first `n_references` populations are the references, and the others the targets.
 * Fills `sums`: cells by targets by blocks. False with the job failed. */
bool pg_sum_moments(pg_job *job, const pg_grouping *grouping, int32_t n_references, double *sums);

#endif
