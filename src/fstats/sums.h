/* Sums by block: what every route to an F-statistic gives, and every error is taken from. */
#ifndef PG_FSTATS_SUMS_H
#define PG_FSTATS_SUMS_H

#include "base/job.h"

/* A cell is a ratio of two sums over blocks. Each matrix is cells by blocks. An f2 array has only
 * `numerators`, which are then means, weigh by the `lengths`, and are NaN without SNPs. */
typedef struct {
  int64_t n_cells;
  int32_t n_blocks;
  const double *numerators, *denominators, *n_snps, *lengths;
} pg_block_sums;

/* Statistics as weighted sums of cells. */
typedef struct {
  int64_t n_rows;
  int32_t n_terms;
  const int32_t *cells;  /* rows by terms */
  const double *factors; /* by term */
} pg_terms;

/* Fills each cell's value over all blocks, and its numbers of SNPs and of blocks that have any. */
void pg_total_sums(const pg_job *job, const pg_block_sums *sums, double *est, double *n_snps,
                   double *n_blocks);

/* For each chosen cell, a column of `replicates`: its value without each block in turn. That is NaN
 * for a block without SNPs. If one block has the whole denominator, it gets the cell's value and
 * the others NaN. */
void pg_leave_one_out(const pg_job *job, const pg_block_sums *sums, const int32_t *chosen,
                      int64_t n_chosen, double *replicates);

/* Fills `values`, rows by blocks, so that their mean and jackknife under the common `lengths` are
 * those of the statistics under each cell's own denominators. Each cell is first multiplied by its
 * scale. A cell of -1 is zero. Not for an f2 array, whose values are such already. */
bool pg_even_out(pg_job *job, const pg_block_sums *sums, const double *scales,
                 const pg_terms *terms, double *values);

#endif
