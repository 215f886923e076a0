#include "base/linalg.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

void pg_gemm(pg_transpose op_a, pg_transpose op_b, int32_t rows, int32_t cols, int32_t inner,
             double alpha, const double *a, int32_t lda, const double *b, int32_t ldb, double beta,
             double *c, int32_t ldc) {
  const char ta = (char)op_a, tb = (char)op_b;
  F77_CALL(dgemm)
  (&ta, &tb, &rows, &cols, &inner, &alpha, a, &lda, b, &ldb, &beta, c, &ldc FCONE FCONE);
}

static void swap(double *a, double *b, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const double first = a[i];
    a[i] = b[i];
    b[i] = first;
  }
}

static bool put_largest_first(pg_job *job, int32_t info, int32_t n, double *vectors,
                              double *values) {
  if (info != 0) return pg_fail(job, PG_ERROR_DATA, "LAPACK found no eigenvalues (code %d).", info);
  for (int64_t low = 0, high = n - 1; low < high; low++, high--) {
    swap(values + low, values + high, 1);
    swap(vectors + low * n, vectors + high * n, n);
  }
  return true;
}

bool pg_eigen(pg_job *job, int32_t n, double *matrix, double *values) {
  if (n == 0) return true;
  const int64_t work_size = 2 * (int64_t)n * n + 64 * (int64_t)n;
  if (work_size > INT32_MAX) {
    return pg_fail(job, PG_ERROR_LIMIT, "LAPACK can't decompose a matrix of %d rows.", n);
  }
  const int32_t n_work = (int32_t)work_size, n_integers = 5 * n + 3;
  double *work = PG_NEW(job, double, n_work);
  int32_t *integers = PG_NEW(job, int32_t, n_integers), info = 0;
  if (work == NULL || integers == NULL) return false;
  F77_CALL(dsyevd)
  ("V", "L", &n, matrix, &n, values, work, &n_work, integers, &n_integers, &info FCONE FCONE);
  pg_free(job, work);
  pg_free(job, integers);
  return put_largest_first(job, info, n, matrix, values);
}

bool pg_tridiagonal_eigen(pg_job *job, int32_t n, double *diagonal, double *beside, double *vectors,
                          double *values) {
  int32_t n_work = 20 * n, n_integers = 10 * n, no_index = 0, n_found = 0, info = 0;
  double *work = PG_NEW(job, double, n_work), no_bound = 0, tolerance = 0;
  int32_t *integers = PG_NEW(job, int32_t, n_integers + 2 * n);
  if (work == NULL || integers == NULL) return false;
  F77_CALL(dstevr)
  ("V", "A", &n, diagonal, beside, &no_bound, &no_bound, &no_index, &no_index, &tolerance, &n_found,
   values, vectors, &n, integers + n_integers, work, &n_work, integers, &n_integers,
   &info FCONE FCONE);
  pg_free(job, work);
  pg_free(job, integers);
  return put_largest_first(job, info, n, vectors, values);
}
