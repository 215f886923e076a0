/* What each part of the genome says about the rows' scores, from one sweep over a shard. */
#ifndef PG_ASPCA_PARTS_H
#define PG_ASPCA_PARTS_H

#include "aspca/shard.h"

/* With w a SNP's weight and m its mean, the sums are over a row's called slots in one part. */
typedef struct {
  int32_t k, n_parts, n_sampled;
  const int32_t *ends;    /* the SNP after each part, which is a break of the shard's tiling */
  const int32_t *rows;    /* those that are sampled */
  const double *loadings; /* n_snps x (k + 1), m first */
  const double *scores;   /* k x n_sampled */

  /* k x n_parts x n_sampled, and zero on entry. */
  double *residuals;   /* of w s_c times what the PCs up to c leave of the allele */
  double *information; /* of w s_c^2 */
  double *squares;     /* n_parts x n_sampled: of w (allele - m)^2 */
} pg_parts;

/* A failure is recorded in `job`, or in that of the shard. */
bool pg_sum_parts(pg_job *job, pg_shard *shard, const pg_parts *parts);

#endif
