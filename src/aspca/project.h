/* Least-squares scores on the loadings that a shard holds, and their block-jackknife covariance. */
#ifndef PG_ASPCA_PROJECT_H
#define PG_ASPCA_PROJECT_H

#include "aspca/model.h"

/* `scores`, zero on entry, is n_rows x k. */
typedef struct {
  int32_t k;
  const int32_t *leaders; /* for each row, the row that gets the result of its group */
  double *scores;

  /* For the jackknife; n_blocks is 0 without. The shard's tiling must have the same breaks. */
  int32_t n_blocks;
  const int32_t *breaks;
  double *covariance; /* k x k for each row */
  double *blocks;     /* the effective number of blocks behind each row */
} pg_projection;

/* Fills in `projection` from the loadings that the shard holds: one sweep, or two with errors. */
bool pg_project(pg_shard *shard, const pg_projection *projection);

#endif
