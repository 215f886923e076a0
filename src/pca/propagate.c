#include "pca/propagate.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"

enum { ROWS_PER_TASK = 64, ROWS_PER_ROUND = 1 << 16 };

/* One triangle serves for both, which halves what the cache must hold. */
PG_INLINE const double *pair_deviations(const pg_propagation *input, int64_t i, int64_t j) {
  const int64_t column = input->columns[PG_MIN(i, j) * input->n_pops + PG_MAX(i, j)];
  return input->deviations + column * input->n_blocks;
}

PG_INLINE void propagate_row_body(const pg_propagation *input, int64_t row, double *restrict total,
                                  double *se, double *first_se) {
  const int64_t n = input->n_rows;
  memset(total, 0, sizeof *total * (size_t)input->n_blocks);
  for (int64_t product = 0; product < input->n_products; product++) {
    const int32_t *pops = input->quartets + 4 * n * product + row;
    const double *ad = pair_deviations(input, pops[0], pops[3 * n]);
    const double *bc = pair_deviations(input, pops[n], pops[2 * n]);
    const double *ac = pair_deviations(input, pops[0], pops[2 * n]);
    const double *bd = pair_deviations(input, pops[n], pops[3 * n]);
    const double slope = input->slopes[product * n + row];
    double own_squares = 0, squares = 0;
    PG_OMP(simd reduction(+ : own_squares, squares))
    for (int32_t block = 0; block < input->n_blocks; block++) {
      const double twice = (ad[block] - ac[block]) + (bc[block] - bd[block]);
      total[block] += slope * twice;
      own_squares += twice * twice;
      squares += total[block] * total[block];
    }
    if (product == 0) first_se[row] = sqrt(own_squares) / 2;
    se[row] = sqrt(squares) / 2;
  }
}
PG_DISPATCH(propagate_row, (input, row, total, se, first_se), const pg_propagation *input,
            int64_t row, double *total, double *se, double *first_se)

bool pg_propagate(pg_job *job, const pg_propagation *input, double *se, double *first_se) {
  const int32_t threads = pg_threads(job, input->n_rows / ROWS_PER_TASK);
  const int64_t stride = PG_ROUND_UP((int64_t)input->n_blocks, 16) + 16;
  double *totals = PG_NEW(job, double, (stride * threads));
  if (totals == NULL) return false;
  for (int64_t first = 0; first < input->n_rows; first += ROWS_PER_ROUND) {
    const int64_t end = PG_MIN(input->n_rows, first + ROWS_PER_ROUND);
    PG_OMP(parallel for num_threads(threads) schedule(dynamic, ROWS_PER_TASK))
    for (int64_t row = first; row < end; row++)
      propagate_row(job->simd, input, row, totals + pg_thread_id() * stride, se, first_se);
    pg_progress(job, (double)end / (double)input->n_rows);
  }
  return true;
}
