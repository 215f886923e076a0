/* The SNP loadings of an F2 PCA. */
#ifndef PG_F2_LOADINGS_H
#define PG_F2_LOADINGS_H

#include "pca/f2_tile.h"

/* The SNPs at which each population is not missing: populations by blocks, from zero. */
bool pg_count_observed(pg_job *job, const pg_panel *panel, const int32_t *min_counts,
                       double *n_snps);

/* SNPs by PCs. A missing frequency counts as the SNP's centre. */
bool pg_f2_loadings(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *loadings);

#endif
