/* The weighted block jackknife (Busing et al. 1999), behind the error of every F-statistic. */
#ifndef PG_FSTATS_JACKKNIFE_H
#define PG_FSTATS_JACKKNIFE_H

#include "base/simd.h"
#include "fstats/sums.h"

/* Statistics as sums of columns of leave-one-out values. A block that any term lacks is left out.
 */
typedef struct {
  pg_terms terms;
  int32_t n_blocks;
  const double *values;  /* blocks by cells */
  const double *weights; /* by block; or rows by blocks, if `has_own_weights` */
  bool has_own_weights;
  const double *whole; /* NULL, or each row's value from all blocks, to correct a ratio's bias */
  /* Tracts of recent admixture span many blocks. With this, the covariances of neighbouring blocks
   * count too, if they are clearly positive. */
  bool allows_tracts;
} pg_replicates;

/* Results, one of each for a row. With one block, `se` is NaN. `deviations` may be NULL. It is
 * blocks by rows, and its cross-products are the covariances of the statistics. */
typedef struct {
  double *est, *se, *n_blocks, *n_snps, *deviations;
} pg_estimates;

bool pg_jackknife(pg_job *job, const pg_replicates *input, pg_estimates *results);

/* The `variance` of `n` > 1 deviations in the order of the genome, with the covariances of
 * neighbours added if they pass `evidence` of their standard errors. */
double pg_long_run_variance(const double *deviations, int32_t n, double variance, double evidence);

typedef struct {
  const double *values, *weights; /* rows by blocks, and by block */
  int64_t n_rows;
  int32_t n_blocks;
} pg_block_values;

/* Runs a task, made by PG_DISPATCH, for each row. Each thread has `n_scratch` doubles. */
typedef void (*pg_row_task)(pg_simd simd, const void *input, int64_t row, double *scratch,
                            void *results);
bool pg_for_each_row(pg_job *job, pg_row_task task, const void *input, int64_t n_rows,
                     int64_t n_scratch, void *results);

#endif
