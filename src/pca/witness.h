/* Compares projected points with the fitted ones that they may be. */
#ifndef PG_WITNESS_H
#define PG_WITNESS_H

#include "io/source.h"

/* Per point: SNPs at which it has a call, at which both have, and at which they differ in call or
 * in missingness; and over those that both have, new times old residual, and the old one squared.
 */
enum { PG_NEW_CALLS, PG_BOTH_CALLS, PG_DIFFERENCES, PG_CROSS, PG_OLD_SQUARES, PG_N_COMPARED };

/* Index 0 is the new side and 1 the old. Both sources have the same SNPs. */
typedef struct {
  int32_t n_points, k;
  const pg_source *sources[2];
  const int32_t *slots[2]; /* two per point; a haplotype names its slot twice */
  const int32_t *swapped;  /* per SNP, whether the new side counts the other allele */
  const double *loadings;  /* n_snps x (k + 1) */
  const double *scores;    /* n_points x k */
} pg_comparison;

/* `sums` is n_points x PG_N_COMPARED, and zero on entry. */
bool pg_compare_points(pg_job *job, const pg_comparison *comparison, double *sums);

#endif
