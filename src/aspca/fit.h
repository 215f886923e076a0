/* The two ways to fit a masked PCA. */
#ifndef PG_ASPCA_FIT_H
#define PG_ASPCA_FIT_H

#include "aspca/axes.h"

typedef struct {
  int32_t k, max_sweeps;
  int32_t max_steps; /* of EM, after the start */
  double tolerance;  /* of a PC's movement in a sweep, relative to its length */

  /* In the caller's memory. The fit leaves PCs here, whose loadings `axes` makes. */
  double *scores;   /* n_rows x k, row-major */
  double *strength; /* k: the variance of each PC, in units of the noise */
  double *movement; /* k */

  pg_axes axes;
  double noise; /* the variance of an axis of pure noise, where the mean variance of all is 1 */
  int32_t sweeps, assessments;
  bool converged, rejected; /* `rejected`: the loadings are those held, not the latest */
} pg_fit;

/* What steers the start. The last three are as in pg_krylov. */
typedef struct {
  double missing; /* the share of calls */
  const double *keys;
  double least;
  bool exact; /* with nothing missing, also has PCs settle to five digits */
} pg_start;

/* Probabilistic PCA by accelerated EM, from the PCs of the data with gaps at the SNP's mean. Fills
 * in all of `fit` past its `tolerance`. */
bool pg_fit_regularized(const pg_data *data, pg_fit *fit, const pg_start *aims);

/* About the most memory that a fit takes beside its sweeps, in bytes. */
double pg_fit_bytes(int64_t n_rows, int64_t n_snps, int64_t k);

/* pg_fit_regularized() with calls missing, from the `scores` and `noise` of `fit`. Those scores are
 * in the unit that gives a loading its SNP's variance. */
bool pg_refit_regularized(const pg_data *data, pg_fit *fit);

/* Text S1 of Moreno-Estrada et al. (2013), from the scores of `fit` and the loadings held. Records
 * the cost reached and the learning rate tried in each sweep. */
bool pg_fit_pcamask(const pg_data *data, pg_fit *fit, double *costs, double *rates);

/* Whether the fit waits for this PC to settle, by the strengths of the last assessment. */
bool pg_fit_awaits(const pg_fit *fit, const pg_data *data, int32_t pc);

/* Measures how far `change` moves each PC, and from that sets `converged` and the progress.
 * Returns the largest movement of a PC that is awaited. */
double pg_fit_assess(pg_fit *fit, pg_model *model, const double *change);

/* Turns the scores of `fit`, with the moments of the model's last sweep, into PCs. */
bool pg_fit_finish(pg_fit *fit, const pg_model *model);

#endif
