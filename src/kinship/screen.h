/* Finds, on a sample of the SNPs, the pairs of people that are worth comparing on all. */
#ifndef PG_KINSHIP_SCREEN_H
#define PG_KINSHIP_SCREEN_H

#include "io/source.h"

typedef struct {
  int32_t first, second; /* first < second, from 0 */
  float excess, error;   /* expected less observed mismatch, and its standard error */
  bool may_reach;        /* the limit; if not, the pair is only close */
} pg_candidate;

typedef struct {
  /* Unrelated people i and j have the mismatch left[i] . right[j]. */
  int32_t rank;
  const double *left, *right; /* n_people x rank */
  int32_t n_old;              /* if positive, only the first so many people meet the rest */
  int32_t reach;              /* a person meets at least this many of those after it */
  double few_gaps;            /* as in pg_pair_comparison */
  double share;               /* of the SNPs, that this source has */
  double min_kinship;
  double z_final;  /* the standard errors by which a pair must stand out on all SNPs */
  double z_screen; /* and at least here, which bounds the number of candidates */
  double z_missed; /* by how many it may fall short of the limit here */
  /* The results. A pair is blind if all SNPs could not show it to be of the first degree. */
  pg_candidate *candidates; /* in no fixed order */
  int64_t n_candidates;
  int32_t *blind_pairs; /* by person, and zero on entry */
} pg_screen;

/* Fills in the results. The whole source is held at once, at three bits a genotype. */
bool pg_screen_pairs(pg_job *job, const pg_source *source, pg_screen *screen);

#endif
