/* Counts of calls by slot, and the moments of each SNP, from one pass over the source. */
#ifndef PG_ASPCA_TALLY_H
#define PG_ASPCA_TALLY_H

#include "aspca/tile.h"

/* Sums over SNPs. */
enum {
  PG_SUM_SHARED,  /* the SNPs that two or more rows observe */
  PG_SUM_VARYING, /* those of positive weight */
  PG_SUM_SQUARES, /* among the rows */
  PG_SUM_VARIANCE,
  PG_SUM_SQUARED_VARIANCE,
  PG_SUM_FREQUENCY_VARIANCE, /* the variance of a row's frequency, not of its count */
  PG_SUM_HETEROZYGOSITY,     /* the chance that two calls differ, if all weights are 1 */
  PG_N_SUMS
};

typedef struct {
  bool scale; /* whether to weigh each SNP by 1 / p (1 - p) */
  double *slot_calls;
  /* For each pair of slots: the SNPs at which they differ, then those at which both are called.
   * Zero on entry. */
  double *pair_counts;
  /* Per SNP, over the slots that count, by their rows' weights: the rows with a call; the mean; the
   * weight, 0 if it does not vary; and its weighted sum of squares per degree of freedom. */
  int32_t *rows;
  double *mean, *weight, *variance;
  double *sums; /* zero on entry */
} pg_tally;

/* Fills in `tally`, with a `row_weight` for each row. No sum depends on the number of threads. */
bool pg_take_tally(pg_job *job, const pg_source *source, const pg_rows *rows,
                   const double *row_weight, const pg_tally *tally);

#endif
