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

/* The weighted mean of each row. */
void pg_block_means(const pg_job *job, const pg_block_values *blocks, double *means);

/* For the chosen rows: the weighted mean without each block in turn, as one column of `means`. A
 * row with one block keeps that block's value. */
void pg_leave_one_out(const pg_job *job, const pg_block_values *blocks, const int32_t *chosen,
                      int64_t n_chosen, double *means);

bool pg_estimate_contrasts(pg_job *job, const pg_contrasts *contrasts, pg_estimates *results);
bool pg_estimate_ratios(pg_job *job, const pg_ratios *ratios, pg_estimates *results);

#endif
