/* Classical multidimensional scaling: the PCs of a matrix of squared distances. */
#ifndef PG_F2PCA_MDS_H
#define PG_F2PCA_MDS_H

#include "base/job.h"

typedef struct {
  int32_t n, n_positive, n_negative;
  double *values;  /* largest first; exactly 0 within rounding of it */
  double *vectors; /* n x n, of unit length */
} pg_mds;

/* Writes the mean of an n x n matrix and its transpose, with a zero diagonal. A cell that is not
 * finite takes its mirror's value, or else `unknown`. Returns the position of a cell that is
 * further than `tolerance` from its mirror or, on the diagonal, from 0; -1 if there is none. */
int64_t pg_symmetrise(int32_t n, const double *cells, double tolerance, double unknown, double *f2);

/* Decomposes -C f2 C / 2, where C centres and f2 is n x n, finite and symmetric. The job owns the
 * arrays of `mds`. False if the job failed. */
bool pg_mds_fit(pg_job *job, int32_t n, const double *f2, pg_mds *mds);

/* Writes n x (n - 1) scores. PCs with a negative eigenvalue are clipped to 0. */
void pg_mds_scores(const pg_mds *mds, double *scores);

/* Writes what was clipped, as n x n_negative scores whose squared distances count negatively. */
void pg_mds_clipped(const pg_mds *mds, double *scores);

#endif
