/* First-order errors of what is read from an F2 matrix. */
#ifndef PG_F2PCA_PROPAGATE_H
#define PG_F2PCA_PROPAGATE_H

#include "fstats/jackknife.h"

/* Functions of inner products <a - b, c - d> between populations. */
typedef struct {
  int32_t n_pops, n_blocks, n_products;
  int64_t n_rows;
  const double *deviations; /* of F2, blocks by pairs; squares sum to variance */
  const int32_t *columns;   /* populations by populations: each pair's, in the lower triangle */
  const int32_t *quartets;  /* rows by a, b, c and d by products; populations count from 0 */
  const double *slopes;     /* rows by products: the function's derivatives */
} pg_propagation;

/* The standard error of each row's function; and those of its products, rows by products. */
typedef struct {
  double *se, *parts;
} pg_propagated;

bool pg_propagate(pg_job *job, const pg_propagation *input, pg_propagated *errors);

typedef struct {
  int32_t n_pops, n_vectors;
  const double *f2, *vectors; /* populations by populations, and by vectors */
  pg_block_values blocks;     /* a symmetric matrix for each */
} pg_pushes;

/* Each block's weight times (f2 - block) times the vectors: populations by blocks by vectors. */
bool pg_find_pushes(pg_job *job, const pg_pushes *input, double *pushes);

#endif
