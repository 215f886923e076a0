/* Least squares over weights that sum to 1, for small problems inside parallel regions. */
#ifndef PG_SOURCES_SIMPLEX_H
#define PG_SOURCES_SIMPLEX_H

#include "base/job.h"

enum { PG_MOST_WEIGHTS = 64 };

/* The cost w'Gw - 2 b'w. A set of weights has a bit for each. */
typedef struct {
  int32_t n;
  double *gram;         /* G, n by n */
  const double *linear; /* b */
  double *work;         /* n by n */
} pg_quadratic;

/* Half the gradient, Gw - b. */
static inline void pg_slopes(const pg_quadratic *cost, const double *weights, double *slopes) {
  for (int32_t i = 0; i < cost->n; i++)
    slopes[i] = -cost->linear[i];
  for (int64_t j = 0; j < cost->n; j++)
    for (int32_t i = 0; weights[j] != 0 && i < cost->n; i++)
      slopes[i] += weights[j] * cost->gram[j * cost->n + i];
}

/* Fills the n by n matrix K for which -K slopes is Newton's step among the weights of a set, which
 * keeps their sum. False unless the cost is strictly convex there. */
bool pg_invert_on(const pg_quadratic *cost, uint64_t set, double *inverse);

/* Raises the diagonal of G, if it must, until the cost is strictly convex on the set. Leaves
 * pg_invert_on() in `inverse`. False if G is zero or not finite. */
bool pg_make_convex(const pg_quadratic *cost, uint64_t set, double *inverse);

/* Minimises a convex cost by active sets (Lawson and Hanson 1974). Weights in `bounded`, which is
 * not empty, are at least 0; those in `unbounded` have either sign; the rest are 0. Leaves
 * pg_invert_on() in `inverse`, for the weights that are not held at 0. */
void pg_minimise(const pg_quadratic *cost, uint64_t bounded, uint64_t unbounded, double *weights,
                 double *inverse);

#endif
