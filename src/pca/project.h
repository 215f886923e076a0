/* Least-squares scores on given loadings, and their block-jackknife covariance. */
#ifndef PG_PROJECT_H
#define PG_PROJECT_H

#include "pca/model.h"

/* `loadings` is n_snps x (k + 1), and `scores`, zero on entry, n_rows x k. */
typedef struct {
  int32_t k;
  const double *loadings;
  const int32_t *leaders; /* for each row, the row that gets the result of its group */
  double *scores;

  /* For the jackknife; n_blocks is 0 without. The data's tiling must have the same breaks. */
  int32_t n_blocks;
  const int32_t *breaks;
  double *covariance; /* k x k for each row */
  double *blocks;     /* the effective number of blocks behind each row */
} pg_projection;

bool pg_project(const pg_data *data, const pg_projection *projection);

#endif
