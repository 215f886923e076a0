#ifndef PG_ASPCA_PRUNE_H
#define PG_ASPCA_PRUNE_H

#include "aspca/tile.h"

typedef struct {
  double max_r2;
  int32_t window, n_chromosomes;
  const int32_t *ends; /* the SNP after each chromosome's last */
} pg_pruning;

/* Walks along each chromosome, and keeps a SNP unless its squared correlation with a kept one among
 * the `window` before it exceeds max_r2. Correlations are of allele counts, over the rows that have
 * both SNPs, so phase plays no part. */
bool pg_prune(pg_job *job, const pg_source *source, const pg_rows *rows, const pg_pruning *pruning,
              int32_t *keep);

#endif
