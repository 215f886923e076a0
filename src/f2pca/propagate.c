#include "f2pca/propagate.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"

/* One triangle serves for both, which halves what the cache must hold. */
PG_INLINE const double *pair_deviations(const pg_propagation *input, int64_t i, int64_t j) {
  const int64_t column = input->columns[PG_MIN(i, j) * input->n_pops + PG_MAX(i, j)];
  return input->deviations + column * input->n_blocks;
}

PG_INLINE void propagate_row_body(const pg_propagation *input, int64_t row, double *restrict total,
                                  const pg_propagated *errors) {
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
    errors->parts[product * n + row] = sqrt(own_squares) / 2;
    errors->se[row] = sqrt(squares) / 2;
  }
}
PG_DISPATCH(propagate_row, (input, row, total, errors), const void *input, int64_t row,
            double *total, void *errors)

bool pg_propagate(pg_job *job, const pg_propagation *input, pg_propagated *errors) {
  return pg_for_each_row(job, propagate_row, input, input->n_rows, input->n_blocks, errors);
}

/* A task is one column of one block, which by symmetry gives one row of its product. */
PG_INLINE void perturb_column_body(const pg_perturbation *input, int64_t task,
                                   double *restrict departure, double *products) {
  const int64_t n = input->n_pops, block = task / n, pop = task % n;
  const double *f2 = input->f2 + pop * n, *values = input->blocks.values + task * n;
  PG_OMP(simd)
  for (int64_t other = 0; other < n; other++) {
    const double difference = f2[other] - values[other];
    departure[other] = difference == difference ? difference : 0; /* not NaN */
  }
  for (int64_t pc = 0; pc < input->n_vectors; pc++) {
    const double *vector = input->vectors + pc * n;
    double sum = 0;
    PG_OMP(simd reduction(+ : sum))
    for (int64_t other = 0; other < n; other++)
      sum += departure[other] * vector[other];
    products[(pc * input->blocks.n_blocks + block) * n + pop] = input->blocks.weights[block] * sum;
  }
}
PG_DISPATCH(perturb_column, (input, task, departure, products), const void *input, int64_t task,
            double *departure, void *products)

bool pg_gram_perturbations(pg_job *job, const pg_perturbation *input, double *products) {
  return pg_for_each_row(job, perturb_column, input,
                         (int64_t)input->blocks.n_blocks * input->n_pops, input->n_pops, products);
}
