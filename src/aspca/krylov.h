/* The leading eigenvectors of the rows' covariance with missing calls at the SNP's mean, by block
 * Davidson with thick restarts: each sweep adds the residuals of the leading Ritz vectors to the
 * basis. That spans the space of block Lanczos, but mends what rounding left out of earlier blocks.
 * With nothing missing they are the answer; otherwise, the start. */
#ifndef PG_ASPCA_KRYLOV_H
#define PG_ASPCA_KRYLOV_H

#include "aspca/model.h"

typedef struct {
  int32_t k, max_sweeps;
  double tolerance; /* of a residual, relative to its eigenvalue */
  double least;     /* past the first two, those below this many times the noise need not settle */
  bool exact;       /* whether sweeps must not round to whole numbers, which are faster */
  const double *keys; /* one per row: the start follows them, not the order of the rows */

  /* Rows are scaled so that noise is equal in all, and eigenvalues so that their mean is 1. */
  double *vectors; /* n_rows x k, row-major */
  double *values;
  double noise; /* the mean of the eigenvalues after the first k */
  int32_t sweeps;
} pg_krylov;

/* Fills in `solution` from its `vectors` on. Running out of sweeps is no failure. */
bool pg_krylov_solve(const pg_data *data, pg_krylov *solution);

#endif
