/* f2, allele-frequency products and FST of pairs of populations, block by block. */
#ifndef PG_PAIRS_H
#define PG_PAIRS_H

#include "fstats/panel.h"

/* In the order of R's pair_statistics. */
typedef enum { PG_PAIR_F2, PG_PAIR_PRODUCT, PG_PAIR_FST } pg_pair_statistic;

typedef struct {
  pg_pair_statistic statistic;
  bool corrected;            /* for sample size */
  int32_t outgroup;          /* whose p (1 - p) divides each term; -1 for none */
  const int32_t *min_counts; /* a population with fewer alleles at a SNP is missing there */
  int64_t n_pairs;
  const int32_t *first, *second;
  double unknown; /* the value without SNPs */
  /* Results, pairs by blocks. All but the first may be NULL. */
  double *values, *n_snps, *numerators, *denominators;
} pg_pairs;

bool pg_sum_pairs(pg_job *job, const pg_panel *panel, const pg_pairs *pairs);

#endif
