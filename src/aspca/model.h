/* The rows' side of the model: what a sweep over all shards says about the scores. */
#ifndef PG_ASPCA_MODEL_H
#define PG_ASPCA_MODEL_H

#include "aspca/shard.h"

/* What is known of the data before any fit. Sums of squares carry row and SNP weights. */
typedef struct {
  pg_job *job;
  int32_t n_rows;
  const double *row_weight; /* the emphasis, over the row's noise level */
  const double *emphasis;   /* the user's weight, which multiplies a row's noise with its signal */
  const double *coverage;   /* a row's called slots per SNP */
  double total_variance, total_squares;
  double aspect;        /* rows per SNP, where SNPs of unequal variance count as fewer */
  double noise_ceiling; /* the strength below which a PC cannot be told from noise */
  /* The sum of all shards' answers. `progress` is that of the fit. */
  bool (*ask)(void *shards, const double *request, double progress, double *answer);
  void *shards;
} pg_data;

typedef struct {
  const pg_data *data;
  int32_t k;
  int64_t call_width;
  double *request, progress;

  /* A row's gradient is the sum of residual times s_j, and its curvature that of s_j s_j' (packed,
   * with s_j0), both over its called slots and in expectation under the posterior. */
  double *gradient, *curvature;
  double *mean_moments, *moments; /* k x k: the sum of s_j s_j', and of its expectation */
  double explained, log_determinant;
} pg_model;

/* Room for requests of up to k PCs under one rule, and for their answers. */
bool pg_model_init(pg_model *model, const pg_data *data, int32_t k, pg_rule rule);

/* Sends the request as it stands. The answer's first two parts land in gradient and curvature. */
bool pg_model_ask(const pg_model *model);

/* Sweeps at these scores, n_rows x k. */
bool pg_model_sweep(pg_model *model, const double *scores);

/* For each row, the change of scores that brings its gradient to zero. In a direction that the row
 * does not observe, it leads back to the origin. `steps` may be `scores`. */
bool pg_model_newton_steps(const pg_model *model, const double *scores, double *steps);

/* Turns a row's X s into its gradient, in place. */
void pg_row_gradient(int64_t k, const double *scores, const double *curvature, double *sums);

/* Multiplies each row's `n_vectors` vectors of k by the inverse of its curvature, in place. */
bool pg_model_solve(const pg_model *model, int64_t n_vectors, double *vectors);

#endif
