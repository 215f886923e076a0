/* f3, f4 and D straight from allele frequencies: each row on the SNPs that its populations have. */
#ifndef PG_FSTATS_DIRECT_H
#define PG_FSTATS_DIRECT_H

#include "fstats/grouping.h"

/* In the order of R's direct_statistics. */
typedef enum {
  PG_DIRECT_F4,
  PG_DIRECT_D,
  PG_DIRECT_F3,
  PG_DIRECT_F3_NORMALISED /* by twice the target's heterozygosity */
} pg_direct_statistic;

/* The distinct pairs of populations on one side of the rows. f3(a; b, c) has a, a and b, c. */
typedef struct {
  int32_t n;
  const int32_t *pops;    /* pairs by 2 */
  const int32_t *of_rows; /* each row's pair */
} pg_sides;

typedef struct {
  pg_direct_statistic statistic;
  int32_t poly_only;  /* 1: the row's frequencies must differ; 2: or be away from 0 and 1 */
  int32_t correction; /* for sample size. 1: of f3's target; 2: of any population on both sides */
  bool count_skipped; /* whether n_snps includes SNPs at which the correction is undefined */
  int64_t n_rows;
  pg_sides left, right;
  double *numerators, *denominators, *n_snps; /* rows by blocks; f4 has NULL denominators */
} pg_direct;

bool pg_sum_direct(pg_job *job, const pg_grouping *grouping, const pg_direct *direct);

#endif
