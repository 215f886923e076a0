/* Passes that describe SNPs, before any statistic is summed. */
#ifndef PG_FSTATS_FILTERS_H
#define PG_FSTATS_FILTERS_H

#include "fstats/grouping.h"

/* In the order of R's snp_flaws. */
enum {
  PG_SNP_MISSING = 1,
  PG_SNP_FREQUENCY = 2,
  PG_SNP_FEW_ALLELES = 4,
  PG_SNP_FIXED_IN_OUTGROUP = 8,
  PG_SNP_UNIFORM = 16, /* all observed populations have one frequency; sure only if asked for */
  PG_SNP_FIXED = 32    /* and it is 0 or 1 */
};

typedef struct {
  double max_missing, min_maf, max_maf;
  const int32_t *needs_two; /* by population: whether one draw is too few */
  const int32_t *must_have; /* by population: whether it counts for max_missing */
  int32_t outgroup;         /* -1 for none */
  bool finds_uniform;
} pg_snp_tests;

/* What is summed for each population, in the order of R's coverage_rows: the SNPs at which it has
 * one draw or more, and two or more. The last two count only SNPs within max_missing. */
enum { PG_SEEN, PG_SEEN_TWICE, PG_KEPT_SEEN, PG_KEPT_SEEN_TWICE, PG_N_COVERAGES };

/* Sets the flaws of each SNP, and adds to `coverage`: those sums by populations, and after them
 * the number of all draws. */
bool pg_test_snps(pg_job *job, const pg_grouping *grouping, const pg_snp_tests *tests,
                  uint8_t *flaws, int64_t *coverage);

/* Fills two SNPs-by-populations matrices. The frequency without calls is `unknown`. */
bool pg_tabulate_alleles(pg_job *job, const pg_grouping *grouping, double unknown,
                         double *frequencies, double *counts);

#endif
