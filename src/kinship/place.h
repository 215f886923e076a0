/* The baseline terms of people from their mismatches with the anchors, by reweighted least squares.
 */
#ifndef PG_KINSHIP_PLACE_H
#define PG_KINSHIP_PLACE_H

#include "base/job.h"

/* Matrices are column-major. A person's mismatch with an anchor is expected to be the anchor's own
 * term plus the person's terms times the anchor's row of the design. */
typedef struct {
  int32_t n_people, n_anchors, n_terms;
  const double *mismatch, *variance; /* n_people x n_anchors */
  const double *own;                 /* by anchor */
  const double *design;              /* n_anchors x n_terms: ones, then orthogonal columns */
  double credible_variance;          /* at which a mismatch has half of its weight */
  /* A mismatch that falls short by more than both, the second in standard errors, is a relative's
   * and does not count. */
  double hidden_kinship, hidden_z;
} pg_anchoring;

/* Fills n_people x n_terms `terms`. */
bool pg_place_people(pg_job *job, const pg_anchoring *given, double *terms);

#endif
