/* The SNP loadings of an F2 PCA. */
#ifndef PG_F2PCA_LOADINGS_H
#define PG_F2PCA_LOADINGS_H

#include "f2pca/tile.h"

/* A population's SNPs, then the sums of pg_add_own_diversity(). */
enum { PG_OBSERVED_SUMS = 1 + PG_OWN_SUMS };

/* Counts each population's SNPs and sums its diversity, in one pass. Adds to `sums`, which the
 * caller zeroes: PG_OBSERVED_SUMS by (populations + 1) by blocks. The extra population has only the
 * diversity of all SNPs. Ignores the weights of `axes`. False if the job failed. */
bool pg_count_observed(pg_job *job, const pg_grouping *grouping, const pg_f2_axes *axes,
                       double *sums);

/* Fills `loadings`, SNPs by PCs: the centred frequencies times the weights of `axes`, over the root
 * of the number of SNPs. A missing frequency counts as the centre. False if the job failed. */
bool pg_f2_loadings(pg_job *job, const pg_grouping *grouping, const pg_f2_axes *axes,
                    double *loadings);

#endif
