/* The low-rank model x_ij = s_j0 + a_i . s_j on the called entries, and what one sweep learns of
 * it. Both methods and projection differ only in the rule that sets each SNP's loadings s_j. */
#ifndef PG_MODEL_H
#define PG_MODEL_H

#include "pca/sweep.h"

/* What is known of the data before any fit. Sums of squares carry row and SNP weights. */
typedef struct {
  pg_job *job;
  pg_tiling *tiling;
  int32_t n_rows, n_snps;
  const double *row_weight;
  const double *coverage; /* a row's called slots per SNP */
  const double *snp_mean;
  const double *snp_weight;   /* 0 for a SNP that does not vary */
  const double *snp_variance; /* its sum of squares per degree of freedom */
  double total_variance, total_squares;
} pg_data;

typedef enum {
  PG_RULE_POSTERIOR, /* the posterior under a normal prior, with a flat prior for s_j0 */
  PG_RULE_GRADIENT,  /* one step of Text S1 from `previous`, with s_j0 at the observed mean */
  PG_RULE_FIXED      /* `previous` as it is */
} pg_rule;

typedef struct {
  const pg_data *data;
  int32_t k;
  pg_rule rule;
  double noise;           /* PG_RULE_POSTERIOR: the share of a SNP's variance that is noise */
  double rate;            /* PG_RULE_GRADIENT */
  const double *previous; /* n_snps x (k + 1) */

  /* Results. A row's gradient is the sum of residual times s_j, and its curvature that of s_j s_j'
   * (packed, with s_j0), both over its called slots and in expectation under the posterior. */
  double *loadings, *gradient, *curvature;
  double *mean_moments, *moments; /* k x k: the sum of s_j s_j', and of its expectation */
  double explained, log_determinant;

  pg_sweep sweep;
} pg_model;

/* Allocates the results, except `loadings`, which the caller points at n_snps x (k + 1) doubles or
 * leaves NULL. */
bool pg_model_init(pg_model *model, const pg_data *data, int32_t k, pg_rule rule);

/* Sweeps at these scores, n_rows x k. */
bool pg_model_sweep(pg_model *model, const double *scores);

/* For each row, the change of scores that brings its gradient to zero. In a direction that the row
 * does not observe, it leads back to the origin. `steps` may be `scores`. */
bool pg_model_newton_steps(const pg_model *model, const double *scores, double *steps);

/* Turns a row's X s into its gradient, in place. */
void pg_row_gradient(int64_t k, const double *scores, const double *curvature, double *sums);

/* Minus the inverse of a row's curvature, as a square, followed by a padded row of scratch. */
void pg_row_inverse(const pg_model *model, int64_t row, double *square);

#endif
