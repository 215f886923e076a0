/* The small eigenproblems between sweeps. LAPACK's dense solvers wake the threads of a BLAS such as
 * OpenBLAS, which then spin beside the next sweep and cost it a quarter of its speed. So the matrix
 * is made tridiagonal here, and LAPACK solves only that. */
#ifndef PG_BASE_EIGEN_H
#define PG_BASE_EIGEN_H

#include "base/job.h"

/* Replaces a symmetric n x n matrix (its lower triangle, by columns) by its first `n_vectors`
 * eigenvectors, and fills all n `values`, largest first. */
bool pg_leading_eigen(pg_job *job, int32_t n, double *matrix, int32_t n_vectors, double *values);

#endif
