/* Algebra on vectors, for use inside parallel regions, where BLAS may not be called. */
#ifndef PG_BASE_SMALL_H
#define PG_BASE_SMALL_H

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

PG_INLINE int64_t pg_pair(int64_t row, int64_t column) {
  return pg_pairs(PG_MAX(row, column)) + PG_MIN(row, column);
}

#endif
