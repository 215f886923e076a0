#include "fstats/jackknife.h"

#include <math.h>

#include "base/simd.h"

enum { ROWS_PER_TASK = 64, ROWS_PER_ROUND = 1 << 16 };

bool pg_for_each_row(pg_job *job, pg_row_task task, const void *input, int64_t n_rows,
                     int64_t n_scratch, void *results) {
  const int32_t threads = pg_threads(job, n_rows / ROWS_PER_TASK);
  const int64_t stride = PG_ROUND_UP(n_scratch, 16) + 16;
  double *scratch = PG_NEW(job, double, (threads * stride));
  if (scratch == NULL) return false;
  for (int64_t first = 0; first < n_rows; first += ROWS_PER_ROUND) {
    const int64_t end = PG_MIN(n_rows, first + ROWS_PER_ROUND);
    PG_OMP(parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TASK))
    for (int64_t row = first; row < end; row++)
      task(job->simd, input, row, scratch + pg_thread_id() * stride, results);
    pg_progress(job, (double)end / (double)n_rows);
  }
  return true;
}

/* Adds up `n` adjacent rows over the blocks that they have: the weighted values, and the weights.
 */
PG_INLINE void sum_blocks(const pg_block_values *blocks, int64_t n, double *restrict sums,
                          double *restrict totals) {
  for (int32_t block = 0; block < blocks->n_blocks; block++) {
    const double *values = blocks->values + block * blocks->n_rows, weight = blocks->weights[block];
    PG_OMP(simd)
    for (int64_t row = 0; row < n; row++) {
      const double value = values[row];
      const double known = value == value ? value : 0; /* unlike isnan(), this is vectorised */
      sums[row] += weight * known;
      totals[row] += value == value ? weight : 0;
    }
  }
}

void pg_block_means(const pg_job *job, const pg_block_values *blocks, double *means) {
  enum { RUN = 512 };
  (void)job; /* without OpenMP */
  PG_OMP(parallel for num_threads(pg_threads(job, blocks->n_rows / RUN)) schedule(static))
  for (int64_t first = 0; first < blocks->n_rows; first += RUN) {
    const int64_t n = PG_MIN(RUN, blocks->n_rows - first);
    double sums[RUN] = {0}, totals[RUN] = {0};
    pg_block_values run = *blocks;
    run.values += first;
    sum_blocks(&run, n, sums, totals);
    for (int64_t row = 0; row < n; row++)
      means[first + row] = sums[row] / totals[row];
  }
}

void pg_leave_one_out(const pg_job *job, const pg_block_values *blocks, const int32_t *chosen,
                      int64_t n_chosen, double *means) {
  const double *weights = blocks->weights;
  const int32_t n_blocks = blocks->n_blocks;
  (void)job; /* without OpenMP */
  PG_OMP(parallel for num_threads(pg_threads(job, n_chosen / ROWS_PER_TASK)) schedule(static))
  for (int64_t column = 0; column < n_chosen; column++) {
    double *mean = means + column * n_blocks, sum = 0, total = 0;
    for (int32_t block = 0; block < n_blocks; block++)
      mean[block] = blocks->values[block * blocks->n_rows + chosen[column]];
    sum_blocks(&(pg_block_values){mean, weights, 1, n_blocks}, 1, &sum, &total);
    for (int32_t block = 0; block < n_blocks; block++) {
      if (!isnan(mean[block]) && total > weights[block])
        mean[block] = (sum - weights[block] * mean[block]) / (total - weights[block]);
    }
  }
}

/* Moves the finite values to the front, with their weights, and returns their number. */
static int32_t keep_finite(double *values, const double *weights, int32_t n, double *kept_weights) {
  int32_t kept = 0;
  for (int32_t i = 0; i < n; i++) {
    values[kept] = values[i];
    kept_weights[kept] = weights == NULL ? 0 : weights[i];
    kept += isfinite(values[i]) != 0;
  }
  return kept;
}

/* Returns false, leaving the estimate unusable, unless all values are finite. */
PG_INLINE bool jackknife(const double *values, const double *weights, int32_t n,
                         const pg_estimates *results, int64_t row) {
  double sum = 0, weighted = 0, total = 0, squares = 0;
  PG_OMP(simd reduction(+ : sum, weighted, total))
  for (int32_t i = 0; i < n; i++) {
    sum += values[i];
    weighted += weights[i] * values[i];
    total += weights[i];
  }
  const double est = n == 1 ? sum : (sum - weighted / total) / (n - 1);
  PG_OMP(simd reduction(+ : squares))
  for (int32_t i = 0; i < n; i++)
    squares += (total / weights[i] - 1) * (values[i] - est) * (values[i] - est);
  results->est[row] = est;
  results->se[row] = n > 1 ? sqrt(squares / n) : NAN;
  results->n_blocks[row] = n;
  results->n_snps[row] = total;
  return isfinite(sum);
}

static void summarise_bootstrap(const double *values, int32_t n, const pg_estimates *results,
                                int64_t row) {
  double sum = 0, squares = 0;
  for (int32_t i = 0; i < n; i++)
    sum += values[i];
  for (int32_t i = 0; i < n; i++)
    squares += (values[i] - sum / n) * (values[i] - sum / n);
  results->est[row] = sum / n;
  results->se[row] = n > 1 ? sqrt(squares / (n - 1)) : NAN;
  results->n_blocks[row] = results->n_snps[row] = NAN;
}

PG_INLINE void estimate_contrast_body(const void *input, int64_t row, double *restrict values,
                                      const pg_estimates *results) {
  const pg_contrasts *contrasts = input;
  const int32_t n = contrasts->n_replicates;
  for (int32_t i = 0; i < n; i++)
    values[i] = 0;
  for (int32_t term = 0; term < contrasts->n_terms; term++) {
    const int64_t column = contrasts->columns[term * contrasts->n_rows + row];
    const double *replicates = contrasts->replicates + column * n;
    const double factor = contrasts->factors[term];
    PG_OMP(simd)
    for (int32_t i = 0; i < n; i++)
      values[i] += factor * replicates[i];
  }
  if (contrasts->weights != NULL && jackknife(values, contrasts->weights, n, results, row)) return;
  const int32_t kept = keep_finite(values, contrasts->weights, n, values + n);
  if (contrasts->weights == NULL) {
    summarise_bootstrap(values, kept, results, row);
  } else {
    jackknife(values, values + n, kept, results, row);
  }
}
PG_DISPATCH(estimate_contrast, (input, row, values, results), const void *input, int64_t row,
            double *values, void *results)

PG_INLINE void estimate_ratio_body(const void *input, int64_t row, double *values,
                                   const pg_estimates *results) {
  const pg_ratios *ratios = input;
  double *denominators = values + ratios->n_blocks, *weights = denominators + ratios->n_blocks;
  double numerator = 0, denominator = 0;
  int32_t n = 0;
  for (int64_t at = row; at < ratios->n_blocks * ratios->n_rows; at += ratios->n_rows) {
    if (!(ratios->weights[at] > 0)) continue;
    numerator += values[n] = ratios->numerators[at];
    denominator += denominators[n] = ratios->denominators[at];
    weights[n++] = ratios->weights[at];
  }
  PG_OMP(simd)
  for (int32_t i = 0; i < n; i++)
    values[i] = (numerator - values[i]) / (denominator - denominators[i]);
  if (jackknife(values, weights, n, results, row)) return;
  /* One block holds the whole denominator, or none has any. */
  results->est[row] = denominator != 0 ? numerator / denominator : NAN;
  results->se[row] = NAN;
}
PG_DISPATCH(estimate_ratio, (input, row, values, results), const void *input, int64_t row,
            double *values, void *results)

bool pg_estimate_contrasts(pg_job *job, const pg_contrasts *contrasts, pg_estimates *results) {
  return pg_for_each_row(job, estimate_contrast, contrasts, contrasts->n_rows,
                         2 * (int64_t)contrasts->n_replicates, results);
}

bool pg_estimate_ratios(pg_job *job, const pg_ratios *ratios, pg_estimates *results) {
  return pg_for_each_row(job, estimate_ratio, ratios, ratios->n_rows, 3 * (int64_t)ratios->n_blocks,
                         results);
}
