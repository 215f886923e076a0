/* Posterior probabilities are held as whole thousandths. */
#ifndef PG_ANCESTRY_POSTERIOR_H
#define PG_ANCESTRY_POSTERIOR_H

#include "base/job.h"

/* Programs round, so a little over 1 passes. */
static inline bool pg_is_probability(double number) {
  return number >= 0 && number <= 1.01;
}

/* Rounded down, but not for the error of a decimal held in binary. */
static inline int16_t pg_permille(double probability) {
  return (int16_t)PG_MIN(1000, probability * 1000 + 1e-4);
}

/* Rounding on down to the steps that thresholds use keeps runs long: 0.01, and 0.001 above 0.99. */
static inline int16_t pg_permille_step(double probability) {
  const int16_t permille = pg_permille(probability);
  return (int16_t)(permille < 990 ? permille - permille % 10 : permille);
}

#endif
