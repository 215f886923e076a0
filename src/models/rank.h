/* The least chi-square between a matrix of f4 and the matrices of a given rank.
 *
 * X, a by b, has rank a - k if k combinations N of its rows vanish. With e = N X and S(N) its
 * covariance, the chi-square is the minimum over N of e' S(N)^-1 e, which depends only on the span
 * of N. Newton's method turns that span. No ridge is needed, and only S(N) must be invertible. */
#ifndef PG_MODELS_RANK_H
#define PG_MODELS_RANK_H

#include "base/simd.h"

typedef struct {
  int64_t a, b;
  double *x;          /* row by row */
  double *covariance; /* of `x`: a b by a b */
} pg_f4_matrix;

/* In the order of R's fit_outcomes. */
typedef enum { PG_FITTED, PG_DEPENDENT_ROW, PG_DEPENDENT_COLUMN, PG_SINGULAR } pg_fit_outcome;

/* One thread's memory, and its latest fit. */
typedef struct {
  pg_simd simd;
  pg_fit_outcome outcome;
  int64_t culprit; /* the dependent row or column */
  int64_t k;
  double *basis; /* a by a: the k rows of N, then the directions in which they can turn */
  double *metric, *axes, *spreads, *best, *trial, *square, *inverse;
  double *cross, *factor, *pull, *fitted, *pulled, *moves, *slopes, *pushed;
  double *gradient, *hessian, *damped, *step;
} pg_rank_fit;

/* For matrices of at most `a` rows and `size` elements. */
bool pg_new_rank_fit(pg_job *job, int64_t a, int64_t size, pg_rank_fit *fit);

/* The least chi-square for a `rank` below a, from several starts that do not depend on the order of
 * the populations. NaN unless the fit's outcome is PG_FITTED. */
double pg_fit_rank(pg_rank_fit *fit, const pg_f4_matrix *matrix, int64_t rank);

/* The local minimum below the latest fit, for a matrix of the same shape. */
double pg_refit_rank(pg_rank_fit *fit, const pg_f4_matrix *matrix);

/* The functions below follow a fit of rank a - 1, whose one combination gives the weights. */

/* The local minimum below equal weights. */
double pg_refit_from_centre(pg_rank_fit *fit, const pg_f4_matrix *matrix);

/* The a weights, which sum to 1. */
void pg_fit_weights(const pg_rank_fit *fit, int64_t a, double *weights);

/* Fills `influence`, a by a b, with the derivatives of the weights by the f4. Fills `misfit` with a
 * z for each of the b + 1 right populations: the score test for freeing it from the model, positive
 * if the first left population is closer to it than fitted. False if the minimum is flat. */
bool pg_explain_fit(pg_rank_fit *fit, const pg_f4_matrix *matrix, double *influence,
                    double *misfit);

#endif
