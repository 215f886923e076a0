#include "base/eigen.h"

#include "base/linalg.h"
#include "base/small.h"

/* Turns x into the v of a reflection I - v v' that maps x onto its first axis, and returns where x
 * lands on that axis. */
PG_INLINE double make_reflector(double *x, int64_t n) {
  const double length = copysign(sqrt(pg_dot(x, x, n)), x[0]);
  const double half_square = length * (length + x[0]);
  x[0] += length;
  pg_scaled(x, half_square > 0 ? 1 / sqrt(half_square) : 0, x, n);
  return -length;
}

/* Householder's method. Each column keeps its reflector below the diagonal. */
PG_INLINE void tridiagonalise_body(int64_t n, double *matrix, double *diagonal, double *beside,
                                   double *w) {
  for (int64_t step = 0; step < n; step++) {
    const int64_t m = n - step - 1;
    double *v = matrix + step * (n + 1) + 1, *rest = v + n;
    diagonal[step] = v[-1];
    if (m == 0) break;
    beside[step] = make_reflector(v, m);
    pg_zero(w, m);
    for (int64_t i = 0; i < m; i++) {
      const double *column = rest + i * (n + 1);
      w[i] += pg_long_dot(column, v + i, m - i);
      pg_add(w + i + 1, v[i], column + 1, m - i - 1);
    }
    pg_add(w, -pg_dot(w, v, m) / 2, v, m);
    for (int64_t i = 0; i < m; i++) {
      pg_add(rest + i * (n + 1), -w[i], v + i, m - i);
      pg_add(rest + i * (n + 1), -v[i], w + i, m - i);
    }
  }
}
PG_DISPATCH(tridiagonalise, (n, matrix, diagonal, beside, w), int64_t n, double *matrix,
            double *diagonal, double *beside, double *w)

PG_INLINE void reflect_back_body(int64_t n, const double *reflectors, double *vector) {
  for (int64_t step = n - 2; step >= 0; step--) {
    const double *v = reflectors + step * (n + 1) + 1;
    const int64_t m = n - step - 1;
    pg_add(vector + step + 1, -pg_long_dot(v, vector + step + 1, m), v, m);
  }
}
PG_DISPATCH(reflect_back, (n, reflectors, vector), int64_t n, const double *reflectors,
            double *vector)

bool pg_leading_eigen(pg_job *job, int32_t n, double *matrix, int32_t n_vectors, double *values) {
  const int64_t size = (int64_t)n * n;
  double *vectors = PG_NEW(job, double, size + 3 * (int64_t)n);
  if (vectors == NULL) return false;
  double *diagonal = vectors + size, *beside = diagonal + n;
  tridiagonalise(job->simd, n, matrix, diagonal, beside, beside + n);
  if (!pg_tridiagonal_eigen(job, n, diagonal, beside, vectors, values)) return false;
  PG_OMP(parallel for num_threads(pg_threads(job, size * n_vectors >> 18)))
  for (int64_t vector = 0; vector < n_vectors; vector++)
    reflect_back(job->simd, n, matrix, vectors + vector * n);
  pg_copy(matrix, vectors, (int64_t)n * n_vectors);
  pg_free(job, vectors);
  return true;
}
