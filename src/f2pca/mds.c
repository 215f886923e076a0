#include "f2pca/mds.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/linalg.h"

int64_t pg_symmetrise(int32_t n, const double *cells, double tolerance, double unknown,
                      double *f2) {
  for (int64_t col = 0; col < n; col++) {
    const int64_t diagonal = col * n + col;
    if (fabs(cells[diagonal]) > tolerance) return diagonal;
    f2[diagonal] = 0;
    for (int64_t row = col + 1; row < n; row++) {
      const int64_t lower = col * n + row, upper = row * n + col;
      const double first = isfinite(cells[lower]) ? cells[lower] : cells[upper];
      const double second = isfinite(cells[upper]) ? cells[upper] : first;
      if (fabs(first - second) > tolerance) return lower;
      f2[lower] = f2[upper] = isfinite(first) ? (first + second) / 2 : unknown;
    }
  }
  return -1;
}

static void double_centre(int64_t n, const double *f2, double *means, double *centred) {
  double grand_mean = 0;
  for (int64_t col = 0; col < n; col++) {
    double sum = 0;
    for (int64_t row = 0; row < n; row++)
      sum += f2[col * n + row];
    means[col] = sum / (double)n;
    grand_mean += means[col] / (double)n;
  }
  for (int64_t col = 0; col < n; col++) {
    for (int64_t row = col; row < n; row++)
      centred[col * n + row] = (means[row] + means[col] - grand_mean - f2[col * n + row]) / 2;
  }
}

bool pg_mds_fit(pg_job *job, int32_t n, const double *f2, pg_mds *mds) {
  *mds = (pg_mds){
      .n = n, .values = PG_NEW(job, double, n), .vectors = PG_NEW(job, double, ((int64_t)n * n))};
  double *means = PG_NEW(job, double, n);
  if (pg_failed(job)) return false;
  double_centre(n, f2, means, mds->vectors);
  if (!pg_eigen(job, n, mds->vectors, mds->values)) return false;
  const double rounding = 64 * DBL_EPSILON * n * fmax(mds->values[0], -mds->values[n - 1]);
  for (int32_t pc = 0; pc < n; pc++) {
    if (fabs(mds->values[pc]) <= rounding) mds->values[pc] = 0;
    mds->n_positive += mds->values[pc] > 0;
    mds->n_negative += mds->values[pc] < 0;
  }
  return true;
}

static void scale_vectors(const pg_mds *mds, int32_t first, int32_t count, double *scores) {
  const int64_t n = mds->n;
  for (int64_t pc = first; pc < first + count; pc++) {
    const double length = sqrt(fabs(mds->values[pc]));
    for (int64_t row = 0; row < n; row++)
      *scores++ = length * mds->vectors[pc * n + row];
  }
}

void pg_mds_scores(const pg_mds *mds, double *scores) {
  memset(scores, 0, sizeof(double) * (size_t)mds->n * (size_t)(mds->n - 1));
  scale_vectors(mds, 0, PG_MIN(mds->n_positive, mds->n - 1), scores);
}

void pg_mds_clipped(const pg_mds *mds, double *scores) {
  scale_vectors(mds, mds->n - mds->n_negative, mds->n_negative, scores);
}
