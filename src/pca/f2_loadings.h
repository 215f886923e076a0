/* Passes over the allele frequencies of the populations of an F2 PCA. */
#ifndef PG_F2_LOADINGS_H
#define PG_F2_LOADINGS_H

#include "fstats/panel.h"

typedef struct {
  bool corrected;            /* for sample size */
  int32_t outgroup;          /* whose p (1 - p) divides each SNP's terms; -1 for none */
  const int32_t *min_counts; /* a population with fewer alleles at a SNP is missing there */
  const double *observed;    /* the share of SNPs at which each population is not missing */
  int32_t n_pcs;
  const double *weights; /* populations by PCs: from centred frequencies to loadings */
} pg_f2_axes;

/* The populations to place, at the panel's SNPs. */
typedef struct {
  int32_t n_pops;
  const double *frequencies, *counts; /* SNPs by populations */
  const int32_t *swapped;             /* the SNPs at which they count the other allele */
  const double *in_fit; /* fitted populations by these: the share of calls that are in both */
} pg_newcomers;

/* The SNPs at which each population is not missing: populations by blocks. */
bool pg_count_observed(pg_job *job, const pg_panel *panel, const int32_t *min_counts,
                       double *n_snps);

/* SNPs by PCs. */
bool pg_f2_loadings(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *loadings);

/* For each newcomer within each block, sums over its SNPs of: its centred frequency times that of
 * each fitted population; the noise in the square of each of those; the product of each pair of
 * loadings (the upper triangle, by columns); the fitted populations' sum of squares; its own
 * square; and 1. The first and the square are free of sampling noise. `sums` starts at zero. */
int32_t pg_n_moments(int32_t n_fitted, int32_t n_pcs);
bool pg_f2_moments(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes,
                   const pg_newcomers *newcomers, double *sums);

#endif
