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

/* The delta method. Fills `errors`, which the caller allocates. Every pair that a quartet takes
 * must have a column of deviations. False if the job failed. */
bool pg_propagate(pg_job *job, const pg_propagation *input, pg_propagated *errors);

/* An F2 matrix, its values by block, and the vectors to multiply their differences by. */
typedef struct {
  int32_t n_pops, n_vectors;
  const double *f2, *vectors; /* populations by populations, and by vectors */
  pg_block_values blocks;     /* a symmetric matrix for each */
} pg_perturbation;

/* Fills `products`, populations by blocks by vectors, with each block's weight times (f2 - block)
 * times the vectors. A cell that is NaN counts as no difference. False if the job failed. */
bool pg_gram_perturbations(pg_job *job, const pg_perturbation *input, double *products);

#endif
