#include "sources/simplex.h"

#include "base/small.h"

static bool has(uint64_t set, int32_t i) {
  return (set >> i) & 1U;
}

/* In place, by Gauss-Jordan sweeps. False unless every pivot is above `least`. */
static bool invert_positive(double *matrix, int64_t n, double least) {
  for (int64_t k = 0; k < n; k++) {
    double *row = matrix + k * n;
    const double pivot = row[k];
    if (!(pivot > least)) return false;
    row[k] = 1;
    pg_scaled(row, 1 / pivot, row, n);
    for (int64_t i = 0; i < n; i++) {
      if (i == k) continue;
      const double factor = matrix[i * n + k];
      matrix[i * n + k] = 0;
      pg_add(matrix + i * n, -factor, row, n);
    }
  }
  return true;
}

static double size_of(const pg_quadratic *cost) {
  double size = 0;
  for (int64_t i = 0; i < cost->n; i++)
    size += fabs(cost->gram[i * cost->n + i]);
  return size;
}

/* The set's first weight takes up what the others gain or lose. */
bool pg_invert_on(const pg_quadratic *cost, uint64_t set, double *inverse) {
  const int64_t n = cost->n, first = __builtin_ctzll(set);
  const double *gram = cost->gram;
  int64_t rest[PG_MOST_WEIGHTS] = {0}, m = 0;
  for (int32_t i = (int32_t)first + 1; i < n; i++)
    if (has(set, i)) rest[m++] = i;
  for (int64_t i = 0; i < m; i++) {
    for (int64_t j = 0; j < m; j++) {
      cost->work[i * m + j] = gram[rest[i] * n + rest[j]] - gram[rest[i] * n + first] -
                              gram[first * n + rest[j]] + gram[first * n + first];
    }
  }
  pg_zero(inverse, n * n);
  if (!invert_positive(cost->work, m, 1e-12 * size_of(cost))) return false;
  for (int64_t i = 0; i < m; i++) {
    for (int64_t j = 0; j < m; j++) {
      const double value = cost->work[i * m + j];
      inverse[rest[i] * n + rest[j]] = value;
      inverse[rest[i] * n + first] -= value;
      inverse[first * n + rest[j]] -= value;
      inverse[first * n + first] += value;
    }
  }
  return true;
}

bool pg_make_convex(const pg_quadratic *cost, uint64_t set, double *inverse) {
  double step = 1e-9 * size_of(cost);
  for (int32_t round = 0; round < 200; round++) {
    if (pg_invert_on(cost, set, inverse)) return true;
    for (int64_t i = 0; i < cost->n; i++)
      cost->gram[i * cost->n + i] += step;
    step *= 1.25;
  }
  return false;
}

/* Goes towards the minimum on the active set. Returns the weight that reached 0 first, or -1. */
static int32_t descend(const pg_quadratic *cost, uint64_t bounded, const double *inverse,
                       double *weights) {
  double slopes[PG_MOST_WEIGHTS] = {0}, step[PG_MOST_WEIGHTS] = {0}, length = 1;
  int32_t blocking = -1;
  pg_slopes(cost, weights, slopes);
  for (int32_t i = 0; i < cost->n; i++) {
    step[i] = -pg_dot(inverse + (int64_t)i * cost->n, slopes, cost->n);
    if (has(bounded, i) && step[i] < 0 && weights[i] + length * step[i] < 0) {
      length = weights[i] / -step[i];
      blocking = i;
    }
  }
  pg_add(weights, length, step, cost->n);
  if (blocking >= 0) weights[blocking] = 0;
  return blocking;
}

void pg_minimise(const pg_quadratic *cost, uint64_t bounded, uint64_t unbounded, double *weights,
                 double *inverse) {
  const int32_t start = __builtin_ctzll(bounded);
  const double tolerance = 1e-11 * size_of(cost);
  uint64_t active = unbounded | (uint64_t)1 << start;
  pg_zero(weights, cost->n);
  weights[start] = 1;
  /* The bound on rounds only guards against a cycle of rounding errors. */
  for (int32_t round = 0; round < 20 * cost->n && active != 0; round++) {
    pg_invert_on(cost, active, inverse);
    int32_t changed = descend(cost, bounded, inverse, weights);
    if (changed < 0) {
      double slopes[PG_MOST_WEIGHTS] = {0};
      pg_slopes(cost, weights, slopes);
      double lowest = slopes[__builtin_ctzll(active)] - tolerance;
      for (int32_t i = 0; i < cost->n; i++) {
        if (!has(bounded & ~active, i) || slopes[i] >= lowest) continue;
        lowest = slopes[i];
        changed = i;
      }
    }
    if (changed < 0) return;
    active ^= (uint64_t)1 << changed;
  }
}
