/* The SNP loadings of an F2 PCA. */
#ifndef PG_F2PCA_LOADINGS_H
#define PG_F2PCA_LOADINGS_H

#include "f2pca/tile.h"

/* A population's SNPs, then the sums of pg_add_own_diversity(). */
enum { PG_OBSERVED_SUMS = 1 + PG_OWN_SUMS };

/* `sums` is those by populations by blocks, and zero on entry. After the populations comes one set
 * of sums that has only the diversity of all SNPs. */
bool pg_count_observed(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *sums);

/* SNPs by PCs. A missing frequency counts as the SNP's centre. */
bool pg_f2_loadings(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *loadings);

#endif
