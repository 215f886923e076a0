/* Each target as a mixture of sources, with the pull of other ancestries taken off.
 *
 * The references are the sources, whose weights are at least 0, then the others, whose weights are
 * the pulls and have either sign. With u the sum of the sources' weights, the target without the
 * pulls is t' = (t - sum of pull times other) / u.
 *
 * Errors are those of the block jackknife, with one Newton step in place of each refit. A weight
 * that is held at 0 would never move, so the weights' errors come from the fit without bounds. */
#ifndef PG_SOURCES_MIXTURE_H
#define PG_SOURCES_MIXTURE_H

#include "sources/moments.h"

/* The statistics of a target, in order:
 * - for each reference, a source's weight over u, or another's pull;
 * - for each source, its f2 from t' less that of the closest source;
 * - the f2 from t to its mixture, both without the pulls past the first `n_fitted` references;
 * - the f2 from t to the best mixture of the sources alone.
 * The last two are NaN for a target that never has two draws. What needs t' is NaN unless u > 0. */
static inline int32_t pg_n_mixture_statistics(int32_t n_references, int32_t n_sources) {
  return n_references + n_sources + 2;
}

/* The first `n_fitted` references are the sources, then those of ancestries fitted with them. */
typedef struct {
  int32_t n_references, n_sources, n_fitted, n_targets, n_blocks;
  const double *sums; /* of pg_sum_moments() */
} pg_mixtures;

/* `est` is statistics by targets, and NaN for a target without SNPs. `deviations` is blocks by
 * statistics by targets; their cross-products are covariances. The others are by target. Blocks of
 * unequal weight count as fewer in `n_blocks` (Satterthwaite 1946). */
typedef struct {
  double *est, *deviations, *n_snps, *n_blocks;
} pg_mixture_fits;

/* Fills `fits`, whose arrays the caller provides. It needs at least one source and one target, and
 * at most PG_MOST_WEIGHTS references. False with the job failed. */
bool pg_fit_mixtures(pg_job *job, const pg_mixtures *input, pg_mixture_fits *fits);

#endif
