/* f2, allele-frequency products and FST of pairs of populations, block by block. */
#ifndef PG_FSTATS_PAIRS_H
#define PG_FSTATS_PAIRS_H

#include "fstats/centre.h"

/* In the order of R's pair_statistics. */
typedef enum { PG_PAIR_F2, PG_PAIR_PRODUCT, PG_PAIR_FST } pg_pair_statistic;

typedef struct {
  pg_pair_statistic statistic;
  bool corrected;            /* for sample size */
  int32_t outgroup;          /* whose p (1 - p) divides each term; -1 for none */
  const int32_t *min_counts; /* a population with fewer alleles at a SNP is missing there */
  /* NULL, or for f2 with gaps. A pair then gets -2 times its centred product, wherever both have a
   * call, and a population with itself its own term, where it has `min_counts`. */
  const pg_centring *centring;
  int64_t n_pairs;
  const int32_t *first, *second;
  double unknown; /* the value without SNPs */
  /* Results, pairs by blocks. Those that are NULL are not found. */
  double *values, *n_snps, *numerators, *denominators;
} pg_pop_pairs;

/* Where every pair has one of the first few populations, only their products are formed. */
bool pg_sum_pairs(pg_job *job, const pg_grouping *grouping, const pg_pop_pairs *pairs);

#endif
