/* Algebra on vectors and matrices of the size of the number of PCs. It runs once per SNP or row,
 * inside parallel regions, where BLAS may not be called. */
#ifndef PG_SMALL_H
#define PG_SMALL_H

#include <math.h>
#include <string.h>

#include "base/simd.h"

PG_INLINE void pg_zero(double *to, int64_t n) {
  if (n > 0) memset(to, 0, (size_t)n * sizeof *to);
}

PG_INLINE void pg_copy(double *to, const double *from, int64_t n) {
  memcpy(to, from, (size_t)n * sizeof *to);
}

PG_INLINE void pg_scaled(double *to, double factor, const double *from, int64_t n) {
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    to[i] = factor * from[i];
}

PG_INLINE void pg_add(double *to, double factor, const double *from, int64_t n) {
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    to[i] += factor * from[i];
}

PG_INLINE double pg_dot(const double *a, const double *b, int64_t n) {
  double sum = 0;
  PG_OMP(simd reduction(+ : sum))
  for (int64_t i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

/* pg_dot() with enough sums side by side to hide the latency of an addition. */
PG_INLINE double pg_long_dot(const double *a, const double *b, int64_t n) {
  double sums[16] = {0};
  for (; n >= 16; n -= 16, a += 16, b += 16) {
#pragma GCC unroll 16
    for (int32_t i = 0; i < 16; i++)
      sums[i] += a[i] * b[i];
  }
  for (int32_t i = 1; i < 16; i++)
    sums[0] += sums[i];
  return sums[0] + pg_dot(a, b, n);
}

/* A symmetric matrix is packed as its lower triangle, row by row. */
PG_INLINE int64_t pg_pairs(int64_t n) {
  return n * (n + 1) / 2;
}

/* A square is a symmetric matrix in full, with rows padded by zeros to whole vectors. */
PG_INLINE int64_t pg_padded(int64_t n) {
  return PG_ROUND_UP(n, 4);
}

/* pg_add() for a padded length, which needs no loop for the remainder. */
PG_INLINE void pg_add_padded(double *restrict to, double factor, const double *restrict from,
                             int64_t n) {
  for (int64_t first = 0; first < n; first += 4) {
    const double *restrict four = from + first;
    double *restrict sums = to + first;
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++)
      sums[i] += factor * four[i];
  }
}

PG_INLINE void pg_unpack(double *square, const double *packed, int64_t n) {
  const int64_t stride = pg_padded(n);
  for (int64_t row = 0; row < n; row++) {
    for (int64_t column = 0; column <= row; column++)
      square[row * stride + column] = square[column * stride + row] = *packed++;
  }
}

PG_INLINE void pg_pack(double *packed, const double *square, int64_t n) {
  for (int64_t row = 0; row < n; row++) {
    for (int64_t column = 0; column <= row; column++)
      *packed++ = square[row * pg_padded(n) + column];
  }
}

PG_INLINE void pg_square_times(double *product, const double *square, const double *vector,
                               int64_t n) {
  const int64_t stride = pg_padded(n);
  for (int64_t first = 0; first < stride; first += 4) {
    double sums[4] = {0};
    for (int64_t row = 0; row < n; row++)
      pg_add_padded(sums, vector[row], square + row * stride + first, 4);
    pg_copy(product + first, sums, 4);
  }
}

PG_INLINE void pg_add_outer(double *square, double factor, const double *vector, int64_t n) {
  for (int64_t row = 0; row < n; row++)
    pg_add_padded(square + row * pg_padded(n), factor * vector[row], vector, pg_padded(n));
}

/* Replaces a positive semi-definite square by MINUS its inverse (the sweep operator), and returns
 * its log determinant. Pivots are raised to `floor`. `scratch` holds one padded row. */
PG_INLINE double pg_invert(double *square, int64_t n, double floor, double *scratch) {
  const int64_t stride = pg_padded(n);
  double determinant = 1, logs = 0;
  for (int64_t row = 0; row < n; row++) {
    double *pivot_row = square + row * stride;
    const double pivot = PG_MAX(pivot_row[row], floor), reciprocal = 1 / pivot;
    pg_copy(scratch, pivot_row, stride);
    for (int64_t other = 0; other < n; other++) {
      const double share = scratch[other] * reciprocal;
      pg_add_padded(square + other * stride, -share, scratch, stride);
    }
    for (int64_t other = 0; other < n; other++)
      pivot_row[other] = square[other * stride + row] = scratch[other] * reciprocal;
    pivot_row[row] = -reciprocal;
    determinant *= pivot;
    if (determinant > 1e200 || determinant < 1e-200) {
      logs += log(determinant);
      determinant = 1;
    }
  }
  return logs + log(determinant);
}

#endif
