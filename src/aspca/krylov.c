#include "aspca/krylov.h"

#include "base/eigen.h"
#include "base/random.h"
#include "base/small.h"

enum { EXTRA_VECTORS = 2, BASIS_BLOCKS = 10, KEPT_BLOCKS = 3, SWEEPS_TO_EMERGE = 8 };
enum { ROWS_IN_CACHE = 128 };

/* Matrices with n rows are column-major here. */
typedef struct {
  const pg_data *data;
  pg_krylov *solution;
  int32_t n, width, capacity, size, draws;
  double *basis;                /* `size` orthonormal columns, then the block that comes next */
  double *projected, *rotation; /* the covariance in the basis, and its eigenvectors */
  double *values, *overlaps, *spare, *row_scale;
  pg_model model;
} lanczos;

static bool multiply(const lanczos *state, const double *block, int64_t columns, double *product) {
  const pg_model *model = &state->model;
  const int64_t n = state->n, width = state->width;
  for (int64_t row = 0; row < n; row++) {
    for (int64_t column = 0; column < columns; column++)
      model->request[PG_ASK_SCORES + row * width + column] =
          state->row_scale[row] * block[column * n + row];
  }
  if (!pg_model_ask(model)) return false;
  for (int64_t row = 0; row < n; row++) {
    const double scale = state->row_scale[row] / state->data->total_variance;
    for (int64_t column = 0, at = row * width; column < columns; column++, at++)
      product[column * n + row] = scale * (model->gradient[at] - model->curvature[at]);
  }
  return true;
}

/* BLAS would wake its own threads, which then spin beside those of the next sweep. */
PG_INLINE void project_out_body(const lanczos *state, double *block, int64_t first, int64_t end,
                                double *overlaps) {
  const int64_t n = state->n;
  for (int64_t earlier = 0; earlier < state->size; earlier++) {
    const double *vector = state->basis + earlier * n;
    for (int64_t column = first; column < end; column++) {
      const double overlap = pg_long_dot(vector, block + column * n, n);
      pg_add(block + column * n, -overlap, vector, n);
      overlaps[column * state->capacity + earlier] = overlap;
    }
  }
}

PG_DISPATCH(project_out, (state, block, first, end, overlaps), const lanczos *state, double *block,
            int64_t first, int64_t end, double *overlaps)

static void remove_basis(const lanczos *state, double *block, int64_t columns, double *overlaps) {
  const pg_job *job = state->data->job;
  const int32_t threads = pg_threads(job, PG_MIN(columns, columns * state->n * state->size >> 17));
  PG_OMP(parallel for num_threads(threads))
  for (int64_t part = 0; part < threads; part++)
    project_out(job->simd, state, block, columns * part / threads, columns * (part + 1) / threads,
                overlaps);
}

/* Gram-Schmidt within the block. A column that vanishes is drawn anew; true if none did. */
static bool orthonormalise(lanczos *state, double *block, int64_t columns) {
  const int64_t n = state->n;
  bool intact = true;
  for (double *column = block; column < block + columns * n; column += n) {
    for (const double *earlier = block; earlier < column; earlier += n)
      pg_add(column, -pg_dot(earlier, column, n), earlier, n);
    if (pg_dot(column, column, n) < 1e-18) {
      intact = false;
      for (int64_t row = 0; row < n; row++)
        column[row] = pg_random(0, (int64_t)state->solution->keys[row], state->draws);
      state->draws++;
    }
    pg_scaled(column, 1 / sqrt(pg_dot(column, column, n)), column, n);
  }
  return intact;
}

static void finish_block(lanczos *state, double *block, int32_t columns) {
  for (int32_t clean_passes = orthonormalise(state, block, columns); clean_passes < 2;) {
    remove_basis(state, block, columns, state->overlaps);
    clean_passes = orthonormalise(state, block, columns) ? clean_passes + 1 : 0;
  }
}

static double noise_after(const lanczos *state, int32_t k) {
  double rest = state->n - 1;
  for (int32_t pc = 0; pc < k; pc++)
    rest -= state->values[pc];
  const double last = state->values[k - 1];
  return k < state->n - 1 ? fmin(rest / (state->n - 1 - k), last) : last / 2;
}

/* A clear PC would have shown by now, and one that may yet pass the noise is waited
 * for, as are the first two. */
static bool is_noise(const lanczos *state, int64_t pc, double residual) {
  const pg_krylov *solution = state->solution;
  return solution->sweeps >= SWEEPS_TO_EMERGE && pc >= 2 &&
         state->values[pc] + residual < solution->least * solution->noise;
}

/* A Ritz vector's residual is what its share of the last block's product leaves the basis by. */
static bool find_ritz_pairs(const lanczos *state, const double *leftover, int32_t columns,
                            double *worst) {
  const int32_t n = state->n, size = state->size, k = state->solution->k;
  for (int64_t column = 0; column < size; column++) {
    for (int64_t row = column; row < size; row++)
      state->rotation[column * size + row] = state->projected[row * state->capacity + column];
  }
  const int32_t n_vectors = PG_MIN(size, size < state->capacity ? k : KEPT_BLOCKS * state->width);
  if (!pg_leading_eigen(state->data->job, size, state->rotation, n_vectors, state->values))
    return false;
  state->solution->noise = noise_after(state, k);
  *worst = 0;
  for (int64_t pc = 0; pc < k; pc++) {
    double *residual = state->spare;
    pg_zero(residual, n);
    for (int64_t column = 0; column < columns; column++)
      pg_add(residual, state->rotation[(pc + 1) * size - columns + column], leftover + column * n,
             n);
    const double length = sqrt(pg_dot(residual, residual, n));
    if (size < n && !is_noise(state, pc, length))
      *worst = fmax(*worst, length / fmax(state->values[pc], 1e-2 * state->values[0]));
  }
  return true;
}

PG_INLINE void rotate_rows_body(const lanczos *state, int64_t first, int64_t columns) {
  const int64_t n = state->n, height = PG_MIN(ROWS_IN_CACHE, n - first);
  for (int64_t column = 0; column < columns; column++) {
    double *vector = state->spare + column * n + first;
    pg_zero(vector, height);
    for (int64_t i = 0; i < state->size; i++)
      pg_add(vector, state->rotation[column * state->size + i], state->basis + i * n + first,
             height);
  }
}

PG_DISPATCH(rotate_rows, (state, first, columns), const lanczos *state, int64_t first,
            int64_t columns)

/* Leaves the leading Ritz vectors in `spare`. */
static void find_ritz_vectors(const lanczos *state, int32_t columns) {
  const pg_job *job = state->data->job;
  PG_OMP(parallel for num_threads(pg_threads(job, state->n / ROWS_IN_CACHE)))
  for (int64_t first = 0; first < state->n; first += ROWS_IN_CACHE)
    rotate_rows(job->simd, state, first, columns);
}

static void restart(lanczos *state) {
  const int32_t n = state->n, size = state->size, kept = KEPT_BLOCKS * state->width;
  find_ritz_vectors(state, kept);
  pg_copy(state->basis, state->spare, (int64_t)n * kept);
  pg_copy(state->basis + (int64_t)n * kept, state->basis + (int64_t)n * size,
          (int64_t)n * state->width);
  pg_zero(state->projected, (int64_t)state->capacity * kept);
  for (int64_t pc = 0; pc < kept; pc++)
    state->projected[pc * state->capacity + pc] = state->values[pc];
  state->size = kept;
}

static bool iterate(lanczos *state) {
  pg_krylov *solution = state->solution;
  const int64_t n = state->n;
  double worst = 0;
  for (solution->sweeps = 1;; solution->sweeps++) {
    const int32_t columns = PG_MIN(state->width, state->n - state->size);
    double *block = state->basis + state->size * n, *product = block + columns * n;
    finish_block(state, block, columns);
    if (!multiply(state, block, columns, product)) return false;
    double *new_columns = state->projected + (int64_t)state->size * state->capacity;
    state->size += columns;
    remove_basis(state, product, columns, new_columns);
    /* Far from the goal, a slow problem is checked only when the basis is full. */
    if (solution->sweeps > BASIS_BLOCKS && worst > 30 * solution->tolerance &&
        solution->sweeps < solution->max_sweeps && state->size < state->capacity)
      continue;
    if (!find_ritz_pairs(state, product, columns, &worst)) return false;
    if (worst <= solution->tolerance || solution->sweeps >= solution->max_sweeps) return true;
    state->model.progress = fmax(0, 0.5 * log(worst) / log(solution->tolerance));
    if (state->size == state->capacity) restart(state);
  }
}

bool pg_krylov_solve(const pg_data *data, pg_krylov *solution) {
  pg_job *job = data->job;
  const int64_t n = data->n_rows, k = solution->k, width = PG_MIN(k + EXTRA_VECTORS, n);
  const int64_t capacity = n <= (BASIS_BLOCKS + 1) * width ? n : BASIS_BLOCKS * width;
  lanczos state = {
      .data = data,
      .solution = solution,
      .n = (int32_t)n,
      .width = (int32_t)width,
      .capacity = (int32_t)capacity,
      .basis = PG_NEW(job, double, (n * (capacity + width))),
      .projected = PG_NEW(job, double, (capacity * capacity)),
      .rotation = PG_NEW(job, double, (capacity * capacity)),
      .values = PG_NEW(job, double, capacity),
      .overlaps = PG_NEW(job, double, (capacity * width)),
      .spare = PG_NEW(job, double, (n * KEPT_BLOCKS * width)),
      .row_scale = PG_NEW(job, double, n),
  };
  if (!pg_model_init(&state.model, data, state.width, PG_RULE_COVARIANCE)) return false;
  for (int64_t row = 0; row < n; row++)
    state.row_scale[row] = sqrt(data->row_weight[row] / data->coverage[row]);
  if (!iterate(&state)) return false;
  find_ritz_vectors(&state, solution->k);
  for (int64_t at = 0; at < n * k; at++)
    solution->vectors[at] = state.spare[at % k * n + at / k];
  pg_copy(solution->values, state.values, k);
  pg_free(job, state.basis);
  pg_free(job, state.spare);
  return true;
}
