/* Many qpWave and qpAdm models, fitted side by side on one table of f4. */
#ifndef PG_MODELS_MODELS_H
#define PG_MODELS_MODELS_H

#include "models/rank.h"

/* The cross-products of deviations are covariances. Fits use the jackknife's. Tests and errors use
 * the sandwich's, which do not presume that a block's variance falls with its number of SNPs. */
enum { PG_JACKKNIFE, PG_SANDWICH, PG_N_COVARIANCES };

/* Left populations from this one on cannot be dropped. */
enum { PG_DROPPABLE = 30 };

typedef struct {
  int64_t n_cells, n_blocks;
  const double *est;
  const double *deviations[PG_N_COVARIANCES]; /* blocks by cells */
  const double *cell_blocks;                  /* how many blocks each cell has */

  /* A model has `a` by `b` cells, row by row, and `n_fits` fits. Both follow the last model's. */
  int64_t n_models;
  const int32_t *a, *b, *cells, *n_fits;

  /* Bit i of `dropped` leaves left population i out of a fit. The first that stays is the base. */
  const int32_t *dropped, *ranks;
  bool constrained; /* whether weights must not be negative, in fits that keep the target */
  double evidence;  /* see pg_long_run_variance() */
} pg_models;

/* Values that a fit does not reach are left as they were. */
typedef struct {
  int64_t most_a, most_b;
  /* By fit. `n_bound` counts the weights held at 0. */
  int32_t *outcomes, *culprits, *n_bound;
  double *chisq, *statistics; /* under the two covariances */
  double *weights;            /* `most_a` for each fit of full rank, by the model's rows */
  /* By model: the fewest blocks of its cells. */
  double *n_blocks;
  /* By model, for its first fit, unless `se` is NULL: `most_a` errors of weights,
   * `most_b` + 1 scores of right populations, and the covariance's condition. */
  double *se, *misfit, *rcond;
} pg_model_fits;

bool pg_fit_models(pg_job *job, const pg_models *models, const pg_model_fits *results);

#endif
