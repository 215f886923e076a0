/* The one adapter to BLAS and LAPACK. Matrices are column-major with the given leading dimension.
 * Call these outside parallel regions: the library has threads of its own. */
#ifndef PG_BASE_LINALG_H
#define PG_BASE_LINALG_H

#include "base/job.h"

typedef enum { PG_AS_IS = 'N', PG_TRANSPOSED = 'T' } pg_transpose;

/* c = alpha op(a) op(b) + beta c, where c is rows x cols. */
void pg_gemm(pg_transpose op_a, pg_transpose op_b, int32_t rows, int32_t cols, int32_t inner,
             double alpha, const double *a, int32_t lda, const double *b, int32_t ldb, double beta,
             double *c, int32_t ldc);

/* Replaces a symmetric n x n matrix (its lower triangle) by its eigenvectors, largest value first.
 */
bool pg_eigen(pg_job *job, int32_t n, double *matrix, double *values);

/* The same for a tridiagonal matrix, which wakes no thread. It overwrites the `diagonal` and the n
 * places `beside` it, and fills n x n `vectors`. */
bool pg_tridiagonal_eigen(pg_job *job, int32_t n, double *diagonal, double *beside, double *vectors,
                          double *values);

#endif
