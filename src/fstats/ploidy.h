/* The counts from which R judges whether a sample's two alleles are independent. */
#ifndef PG_FSTATS_PLOIDY_H
#define PG_FSTATS_PLOIDY_H

#include "fstats/grouping.h"

/* At the first slot of a sample: the SNPs at which both of its alleles are called, and differ. */
enum { PG_SLOT_PAIRED, PG_SLOT_HETEROZYGOUS, PG_N_SLOT_COUNTS };

/* Over the SNPs at which a population has two samples: its calls of two alleles, how many of them
 * are heterozygous, and how many would be if they differed as often as those of two samples do. */
enum { PG_POP_PAIRED, PG_POP_HETEROZYGOUS, PG_POP_EXPECTED, PG_N_POP_SUMS };

/* For a grouping in which every sample with two slots is joined. Adds to `slots`, which is slots by
 * counts, and fills `pops`, which is sums by populations by blocks. */
bool pg_count_heterozygotes(pg_job *job, const pg_grouping *grouping, int64_t *slots, double *pops);

#endif
