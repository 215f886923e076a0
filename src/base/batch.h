/* Algebra on symmetric matrices of the size of the number of PCs. One is too small for vector
 * instructions, so each number here is a batch: the same element of eight problems. */
#ifndef PG_BASE_BATCH_H
#define PG_BASE_BATCH_H

#include "base/small.h"

enum { PG_BATCH = 8 };
typedef double pg_batch[PG_BATCH];

#define PG_EACH(lane) PG_OMP(simd) for (int32_t lane = 0; (lane) < PG_BATCH; (lane)++)

PG_INLINE void pg_set_lane(pg_batch *restrict to, int64_t lane, const double *restrict from,
                           int64_t n) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; i++)
    to[i][lane] = from[i];
}

PG_INLINE void pg_get_lane(double *restrict to, pg_batch *restrict from, int64_t lane, int64_t n) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < n; i++)
    to[i] = from[i][lane];
}

PG_INLINE void pg_batch_dot(double *restrict sum, pg_batch *a, pg_batch *b, int64_t n) {
  PG_EACH(lane)
    sum[lane] = 0;
  for (int64_t i = 0; i < n; i++)
    PG_EACH(lane)
      sum[lane] += a[i][lane] * b[i][lane];
}

PG_INLINE void pg_batch_times(pg_batch *restrict product, pg_batch *restrict packed,
                              pg_batch *restrict vector, int64_t n) {
  for (int64_t row = 0; row < n; row++) {
    pg_batch sum;
    PG_EACH(lane)
      sum[lane] = packed[row][lane] * vector[row][lane];
    for (int64_t column = 0; column < row; column++) {
      PG_EACH(lane) {
        sum[lane] += packed[column][lane] * vector[column][lane];
        product[column][lane] += packed[column][lane] * vector[row][lane];
      }
    }
    PG_EACH(lane)
      product[row][lane] = sum[lane];
    packed += row + 1;
  }
}

PG_INLINE void pg_batch_add_outer(pg_batch *restrict packed, const double *restrict factor,
                                  pg_batch *restrict vector, int64_t n) {
  for (int64_t row = 0; row < n; row++) {
    pg_batch share;
    PG_EACH(lane)
      share[lane] = factor[lane] * vector[row][lane];
#pragma GCC unroll 4
    for (int64_t column = 0; column <= row; column++)
      PG_EACH(lane)
        packed[column][lane] += share[lane] * vector[column][lane];
    packed += row + 1;
  }
}

/* Replaces positive semi-definite matrices by MINUS their inverses (the sweep operator), and fills
 * n `pivots`, whose product is the determinant. They are raised to `floor`. */
PG_INLINE void pg_batch_invert(pg_batch *restrict packed, int64_t n, double floor,
                               pg_batch *restrict pivots, pg_batch *restrict scratch) {
  for (int64_t row = 0; row < n; row++) {
    pg_batch factor;
    for (int64_t other = 0; other < n; other++)
      pg_copy(scratch[other], packed[pg_pair(row, other)], PG_BATCH);
    PG_EACH(lane) {
      pivots[row][lane] = PG_MAX(scratch[row][lane], floor);
      factor[lane] = -1 / pivots[row][lane];
    }
    pg_batch_add_outer(packed, factor, scratch, n);
    for (int64_t other = 0; other < n; other++) {
      double *cell = packed[pg_pair(row, other)];
      PG_EACH(lane)
        cell[lane] = -factor[lane] * scratch[other][lane];
    }
    pg_copy(packed[pg_pair(row, row)], factor, PG_BATCH);
  }
}

#endif
