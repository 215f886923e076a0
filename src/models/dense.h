/* Small dense matrices, row by row, for use inside parallel regions. */
#ifndef PG_MODELS_DENSE_H
#define PG_MODELS_DENSE_H

#include "base/small.h"

/* Solves L y = x in place, for the first `n` rows of a factor from pg_cholesky(). */
PG_INLINE void pg_forward(const double *factor, int64_t stride, int64_t n, double *x) {
  for (int64_t i = 0; i < n; i++) {
    const double *row = factor + i * stride;
    double rest = x[i];
    for (int64_t j = 0; j < i; j++)
      rest -= row[j] * x[j];
    x[i] = rest * row[i];
  }
}

/* Solves L' y = x in place. */
PG_INLINE void pg_backward(const double *factor, int64_t n, double *x) {
  for (int64_t i = n - 1; i >= 0; i--) {
    const double *row = factor + i * n, value = x[i] *= row[i];
    for (int64_t j = 0; j < i; j++)
      x[j] -= row[j] * value;
  }
}

PG_INLINE void pg_solve(const double *factor, int64_t n, double *x) {
  pg_forward(factor, n, n, x);
  pg_backward(factor, n, x);
}

/* Replaces the lower triangle by L, with the reciprocals of its diagonal. Returns the number of
 * rows done: fewer than `n` if the next one depends on those before it, up to rounding. */
PG_INLINE int64_t pg_cholesky(double *matrix, int64_t n) {
  double largest = 0;
  for (int64_t i = 0; i < n; i++)
    largest = PG_MAX(largest, matrix[i * n + i]);
  /* By columns, as their elements do not wait for each other. */
  for (int64_t j = 0; j < n; j++) {
    double *top = matrix + j * n;
    if (!(top[j] > 1e-12 * largest)) return j;
    top[j] = 1 / sqrt(top[j]);
    for (int64_t i = j + 1; i < n; i++) {
      double *row = matrix + i * n, rest = row[j];
      for (int64_t l = 0; l < j; l++)
        rest -= row[l] * top[l];
      row[j] = rest * top[j];
      row[i] -= row[j] * row[j];
    }
  }
  return n;
}

PG_INLINE void pg_identity(double *matrix, int64_t n) {
  pg_zero(matrix, n * n);
  for (int64_t i = 0; i < n; i++)
    matrix[i * n + i] = 1;
}

PG_INLINE void pg_invert(const double *factor, int64_t n, double *inverse) {
  pg_identity(inverse, n);
  for (int64_t i = 0; i < n; i++)
    pg_solve(factor, n, inverse + i * n);
}

/* The sum of `n_rows` rows of `n` values, `stride` apart, each times its factor. */
PG_INLINE void pg_combine(double *restrict to, const double *factors, const double *rows,
                          int64_t n_rows, int64_t stride, int64_t n) {
  int64_t first = 0;
  for (; first + 4 <= n; first += 4) {
    double sums[4] = {0};
    for (int64_t row = 0; row < n_rows; row++) {
#pragma GCC unroll 4
      for (int32_t i = 0; i < 4; i++)
        sums[i] += factors[row] * rows[row * stride + first + i];
    }
    pg_copy(to + first, sums, 4);
  }
  for (; first < n; first++) {
    double sum = 0;
    for (int64_t row = 0; row < n_rows; row++)
      sum += factors[row] * rows[row * stride + first];
    to[first] = sum;
  }
}

/* Turns two vectors in their plane: x towards y. */
PG_INLINE void pg_turn(double *x, double *y, int64_t n, double cosine, double sine) {
  for (int64_t i = 0; i < n; i++) {
    const double old = x[i];
    x[i] = cosine * old + sine * y[i];
    y[i] = cosine * y[i] - sine * old;
  }
}

#endif
