/* The weighted block jackknife (Busing et al. 1999). NaN marks a block without a value. */
#ifndef PG_JACKKNIFE_H
#define PG_JACKKNIFE_H

#include "base/job.h"

/* Results, one of each per statistic. With one block, only `se` is NaN. */
typedef struct {
  double *est, *se, *n_blocks, *n_snps;
} pg_estimates;

/* Statistics that are weighted sums of the columns of a matrix. */
typedef struct {
  int64_t n_rows;
  int32_t n_terms, n_replicates;
  const int32_t *columns; /* rows by terms */
  const double *factors;  /* by term */
  const double *replicates;
  const double *weights; /* of the jackknife's blocks; NULL for bootstrap replicates */
} pg_contrasts;

/* Statistics that are ratios of sums over blocks. Each matrix is rows by blocks. */
typedef struct {
  int64_t n_rows;
  int32_t n_blocks;
  const double *numerators, *denominators, *weights;
} pg_ratios;

/* For the chosen rows of a rows-by-blocks matrix: the weighted mean without each block in turn, as
 * one column of `means`. A row with one block keeps that block's value. */
void pg_leave_one_out(const pg_job *job, const double *values, int64_t n_rows, int32_t n_blocks,
                      const double *weights, const int32_t *chosen, int64_t n_chosen,
                      double *means);

bool pg_estimate_contrasts(pg_job *job, const pg_contrasts *contrasts, const pg_estimates *results);
bool pg_estimate_ratios(pg_job *job, const pg_ratios *ratios, const pg_estimates *results);

#endif
