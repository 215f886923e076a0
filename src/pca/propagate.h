/* First-order errors of functions of inner products <a - b, c - d> between populations. */
#ifndef PG_PROPAGATE_H
#define PG_PROPAGATE_H

#include "base/job.h"

typedef struct {
  int32_t n_pops, n_blocks, n_products;
  int64_t n_rows;
  const double *deviations; /* of F2, blocks by pairs; squares sum to variance */
  const int32_t *columns;   /* populations by populations: each pair's, in the lower triangle */
  const int32_t *quartets;  /* rows by a, b, c and d by products; populations count from 0 */
  const double *slopes;     /* rows by products: the function's derivatives */
} pg_propagation;

/* The standard error of each row's function, and that of its first product. */
bool pg_propagate(pg_job *job, const pg_propagation *input, double *se, double *first_se);

#endif
