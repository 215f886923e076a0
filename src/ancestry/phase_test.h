/* The sums that show whether the order of the haplotypes in the calls fits the genotypes' phase.
 *
 * Up to three ancestries are compared. Two of them, a and b, are the pair a + b - 1. */
#ifndef PG_ANCESTRY_PHASE_TEST_H
#define PG_ANCESTRY_PHASE_TEST_H

#include "ancestry/tracts.h"
#include "io/source.h"

enum { PG_PHASE_ANCESTRIES = 3, PG_PHASE_PAIRS = 3, PG_PHASE_KINDS = 6 };

typedef struct {
  const pg_source *samples; /* two slots each; its SNPs are the sites of `haplotypes` */
  pg_haplotype_calls haplotypes;
  const int32_t *ranks; /* by ancestry, which of the three it is; any other value for none */
} pg_phase_test;

/* Counts the genotypes 0, 1 and 2, by kind and then by SNP. The kinds are each ancestry twice, and
 * then the pairs. `counts` must be zero. False with the job failed. */
bool pg_phase_counts(pg_job *job, const pg_phase_test *test, double *counts);

/* A cell is a sample at a SNP. Its agreement is the difference of its two alleles times the
 * predicted difference, and its information is the square of the latter. Sums must be zero. */
typedef struct {
  /* Allele frequencies differ within each pair by a weighted sum of the references' centred
   * alleles. `weights` are by pair, and then by slot. */
  const pg_source *references;
  const double *weights;
  const int32_t *groups; /* by stretch, from 0 */
  double *snp_agreement, *snp_information, *snp_squares;
  double *agreement, *information; /* by sample, and then by group */
  double *squares;                 /* of the agreements, by sample */
} pg_phase_sums;

/* Adds to the sums each cell whose haplotypes have two different ancestries of the three. False
 * with the job failed. */
bool pg_phase_agreement(pg_job *job, const pg_phase_test *test, const pg_phase_sums *sums);

#endif
