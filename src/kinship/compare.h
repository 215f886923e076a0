/* The mismatch of chosen pairs of people, over a source of any length. */
#ifndef PG_KINSHIP_COMPARE_H
#define PG_KINSHIP_COMPARE_H

#include "kinship/people.h"

/* By pair, and zero on entry. Without diversity to compare, a mismatch is 1 and its variance
 * infinite. */
typedef struct {
  double *mismatch, *variance;
} pg_mismatches;

/* The pairs are each person with each of the anchors, anchor by anchor, and the listed ones. */
typedef struct {
  int32_t n_anchors;
  int64_t n_listed;
  const int32_t *anchors, *first, *second; /* people, from 0 */
  double few_gaps;                         /* as in pg_compare_people(), as a share of the SNPs */
  pg_mismatches with_anchors, listed;
  double *shared;    /* SNPs, by listed pair */
  pg_person *people; /* zero on entry */
  double total_diversity, typical_diversity;
} pg_pair_comparison;

/* Fills in the comparison from `with_anchors` on. A person is two slots of the source. */
bool pg_compare_pairs(pg_job *job, const pg_source *source, pg_pair_comparison *comparison);

#endif
