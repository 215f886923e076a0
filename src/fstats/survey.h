/* Passes that describe samples and SNPs, before any statistic is summed. */
#ifndef PG_SURVEY_H
#define PG_SURVEY_H

#include "fstats/panel.h"

/* Clears the bit of each slot that differs from the next slot somewhere, both being called.
 * It stops reading once no bit is left. */
bool pg_clear_heterozygous(pg_job *job, const pg_panel *panel, uint64_t *slots);

/* In the order of R's snp_flaws. */
enum {
  PG_SNP_MISSING = 1,
  PG_SNP_FREQUENCY = 2,
  PG_SNP_FEW_ALLELES = 4,
  PG_SNP_FIXED_IN_OUTGROUP = 8,
  PG_SNP_UNIFORM = 16, /* all observed populations have one frequency */
  PG_SNP_FIXED = 32    /* and it is 0 or 1 */
};

typedef struct {
  double max_missing, min_maf, max_maf;
  const int32_t *min_counts; /* by population */
  int32_t outgroup;          /* -1 for none */
} pg_snp_tests;

/* Sets the flaws of each SNP, and marks the populations with two alleles at any one SNP. */
bool pg_test_snps(pg_job *job, const pg_panel *panel, const pg_snp_tests *tests, uint8_t *flaws,
                  int32_t *has_two);

/* Fills two SNPs-by-populations matrices. The frequency without calls is `unknown`. */
bool pg_tabulate_alleles(pg_job *job, const pg_panel *panel, double unknown, double *frequencies,
                         double *counts);

#endif
