#include "aspca/krylov.h"

#include "base/eigen.h"
#include "base/random.h"
#include "base/small.h"

enum { EXTRA_VECTORS = 2, BASIS_BLOCKS = 8, KEPT_BLOCKS = 3, ROWS_IN_CACHE = 128 };

/* A PC that is this many times the noise in a vector gives it a Ritz value that tells. */
static const double EMERGED = 2.5;

/* The root mean squares of the whole numbers that a sweep multiplies. At these, four of them nearly
 * always fit one digit of pg_bit_product(), or two. */
static const double ROW_UNITS = 8, SNP_UNITS = 12, FINER = 128;

/* Matrices are column-major here. A column of the basis has n elements, and then their product with
 * the covariance. */
typedef struct {
  const pg_data *data;
  pg_krylov *solution;
  int32_t n, width, capacity, size, draws;
  double *basis;                /* `size` orthonormal columns, then the block that comes next */
  double *projected, *rotation; /* the covariance in the basis, and its eigenvectors */
  double *values, *spare, *row_scale;
  double row_unit, snp_unit; /* to which a sweep rounds, or 0 */
  pg_model model;
} search;

static double *column_of(const search *state, int64_t column) {
  return state->basis + column * 2 * state->n;
}

/* Rounding the block costs no accuracy, since the rounded block is what joins the basis. Rounding
 * the loadings gives each an error of variance 1 / 12, and so a product one of sqrt(aspect / 12) /
 * SNP_UNITS, where an eigenvalue of noise is 1. A PC worth waiting for is above the ceiling. */
static void choose_units(search *state) {
  const pg_data *data = state->data;
  const double error = sqrt(data->aspect / 12) / SNP_UNITS;
  const double allowed = state->solution->tolerance * data->noise_ceiling / 2;
  if (state->solution->exact || error / FINER > allowed) return;
  double squares = 0;
  for (int64_t row = 0; row < state->n; row++)
    squares += 1 / (state->row_scale[row] * state->row_scale[row]);
  state->row_unit = 1 / sqrt(squares) / ROW_UNITS;
  const double typical_loading = sqrt(data->aspect * data->total_variance / state->n);
  state->snp_unit = typical_loading / SNP_UNITS / (error > allowed ? FINER : 1);
}

/* Rounds the next block, and fills in its products. */
static bool multiply(const search *state, int64_t columns) {
  const pg_model *model = &state->model;
  const bool rounds = state->row_unit > 0;
  const int64_t n = state->n;
  double *block = column_of(state, state->size), *request = model->request + PG_ASK_SCORES;
  model->request[PG_ASK_K] = (double)columns;
  model->request[PG_ASK_GAIN] = rounds ? state->row_unit / state->snp_unit : 0;
  for (int64_t row = 0; row < n; row++) {
    const double scale = state->row_scale[row] / (rounds ? state->row_unit : 1);
    for (double *cell = block + row; cell < block + 2 * n * columns; cell += 2 * n, request++) {
      *request = rounds ? pg_nearest(scale * *cell) : scale * *cell;
      *cell = *request / scale;
    }
  }
  if (!pg_model_ask(model)) return false;
  const double *answer = model->gradient, unit = rounds ? state->snp_unit : 1;
  for (int64_t row = 0; row < n; row++) {
    const double scale = unit * state->row_scale[row] / state->data->total_variance;
    for (int64_t column = 0; column < columns; column++, answer++)
      block[(2 * column + 1) * n + row] = scale * (*answer - answer[n * columns]);
  }
  return true;
}

/* BLAS would wake its own threads, which then spin beside those of the next sweep. */
PG_INLINE void project_out_body(const search *state, int64_t first, int64_t end, int64_t length) {
  for (int64_t earlier = 0; earlier < state->size; earlier++) {
    const double *vector = column_of(state, earlier);
    for (int64_t column = first; column < end; column++) {
      double *later = column_of(state, state->size + column);
      pg_add(later, -pg_long_dot(vector, later, state->n), vector, length);
    }
  }
}

PG_DISPATCH(project_out, (state, first, end, length), const search *state, int64_t first,
            int64_t end, int64_t length)

static int32_t threads_for(const search *state, int64_t columns) {
  return pg_threads(state->data->job, PG_MIN(columns, columns * state->n * state->size >> 17));
}

/* Makes the next block orthogonal to the basis. A `length` of 2 n keeps its products true. */
static void remove_basis(const search *state, int64_t columns, int64_t length) {
  const int32_t threads = threads_for(state, columns);
  PG_OMP(parallel for num_threads(threads))
  for (int64_t part = 0; part < threads; part++)
    project_out(state->data->job->simd, state, columns * part / threads,
                columns * (part + 1) / threads, length);
}

/* Gram-Schmidt within the next block. A column that vanishes is drawn anew. Returns the least
 * length that a column kept. */
static double orthonormalise(search *state, int64_t columns, int64_t length) {
  const int64_t n = state->n;
  double *block = column_of(state, state->size), least = 1;
  for (double *column = block; column < block + 2 * n * columns; column += 2 * n) {
    for (const double *earlier = block; earlier < column; earlier += 2 * n)
      pg_add(column, -pg_long_dot(earlier, column, n), earlier, length);
    const double squares = pg_long_dot(column, column, n);
    least = fmin(least, sqrt(squares));
    if (squares < 1e-18) {
      for (int64_t row = 0; row < n; row++)
        column[row] = pg_random(0, (int64_t)state->solution->keys[row], state->draws);
      state->draws++;
    }
    pg_scaled(column, 1 / sqrt(pg_long_dot(column, column, n)), column, length);
  }
  return least;
}

PG_INLINE void project_body(const search *state, int64_t column) {
  const double *product = column_of(state, column) + state->n;
  for (int64_t earlier = 0; earlier <= column; earlier++)
    state->projected[column * state->capacity + earlier] =
        pg_long_dot(column_of(state, earlier), product, state->n);
}

PG_DISPATCH(project, (state, column), const search *state, int64_t column)

/* The block is orthogonal to the basis already, unless a column of it all but cancels. */
static bool add_block(search *state, int32_t columns) {
  while (orthonormalise(state, columns, state->n) < 1e-5)
    remove_basis(state, columns, state->n);
  if (!multiply(state, columns)) return false;
  if (state->row_unit > 0) {
    remove_basis(state, columns, 2 * (int64_t)state->n);
    orthonormalise(state, columns, 2 * (int64_t)state->n);
  }
  state->size += columns;
  PG_OMP(parallel for num_threads(threads_for(state, columns)))
  for (int64_t column = state->size - columns; column < state->size; column++)
    project(state->data->job->simd, state, column);
  return true;
}

PG_INLINE void rotate_rows_body(const search *state, int64_t first, int64_t columns, double *to) {
  const int64_t height = PG_MIN(ROWS_IN_CACHE, 2 * (int64_t)state->n - first), size = state->size;
  double *vectors = state->spare + (int64_t)pg_thread_id() * ROWS_IN_CACHE * state->capacity;
  pg_zero(vectors, columns * ROWS_IN_CACHE);
  for (int64_t i = 0; i < size; i++) {
    for (int64_t column = 0; column < columns; column++)
      pg_add(vectors + column * ROWS_IN_CACHE, state->rotation[column * size + i],
             column_of(state, i) + first, height);
  }
  for (int64_t column = 0; column < columns; column++)
    pg_copy(to + column * 2 * state->n + first, vectors + column * ROWS_IN_CACHE, height);
}

PG_DISPATCH(rotate_rows, (state, first, columns, to), const search *state, int64_t first,
            int64_t columns, double *to)

/* Writes the leading Ritz vectors, with their products, to the basis from its column `at` on. */
static void find_ritz_vectors(const search *state, int32_t columns, int32_t at) {
  PG_OMP(parallel for num_threads(threads_for(state, columns)))
  for (int64_t first = 0; first < 2 * (int64_t)state->n; first += ROWS_IN_CACHE)
    rotate_rows(state->data->job->simd, state, first, columns, column_of(state, at));
}

static double noise_after(const search *state, int32_t k) {
  double rest = state->n - 1;
  for (int32_t pc = 0; pc < k; pc++)
    rest -= state->values[pc];
  const double last = state->values[k - 1];
  return k < state->n - 1 ? fmin(rest / (state->n - 1 - k), last) : last / 2;
}

static bool find_ritz_values(const search *state, int32_t n_vectors) {
  const int64_t size = state->size;
  for (int64_t column = 0; column < size; column++) {
    for (int64_t row = column; row < size; row++)
      state->rotation[column * size + row] = state->projected[row * state->capacity + column];
  }
  if (!pg_leading_eigen(state->data->job, state->size, state->rotation, n_vectors, state->values))
    return false;
  state->solution->noise = noise_after(state, state->solution->k);
  return true;
}

/* The leading Ritz vectors become the whole basis, and the next block follows them. */
static void restart(search *state, int32_t columns) {
  const int32_t kept = KEPT_BLOCKS * state->width;
  find_ritz_vectors(state, kept, 0);
  pg_copy(column_of(state, kept), column_of(state, state->size), 2 * (int64_t)state->n * columns);
  pg_zero(state->projected, (int64_t)state->capacity * kept);
  for (int64_t pc = 0; pc < kept; pc++)
    state->projected[pc * state->capacity + pc] = state->values[pc];
  state->size = kept;
}

/* Whether a PC at the ceiling would have shown by now. The b random vectors that clear PCs have not
 * used up hold sqrt(b / n) of it. Each sweep but the first raises that against the noise, whose
 * eigenvalues lie within 2 sqrt(aspect) of 1 + aspect, as a Chebyshev polynomial does. */
static bool has_emerged(const search *state) {
  const pg_data *data = state->data;
  int32_t unused = state->width;
  for (int32_t pc = 0; pc < state->solution->k; pc++)
    unused -= state->values[pc] > data->noise_ceiling * state->solution->noise;
  const double distance = (data->noise_ceiling - 1 - data->aspect) / (2 * sqrt(data->aspect));
  const double growth = cosh((state->solution->sweeps - 1) * acosh(distance));
  return growth * sqrt((double)unused / state->n) > EMERGED;
}

/* A PC that may yet pass the noise is waited for, as are the first two. */
static bool is_noise(const search *state, int64_t pc, double residual) {
  const pg_krylov *solution = state->solution;
  return pc >= 2 && state->values[pc] + residual < solution->least * solution->noise &&
         has_emerged(state);
}

/* The next block is the residuals of the Ritz vectors that have not settled. Returns their number,
 * and sets the `worst` of those that are waited for, relative to its eigenvalue. */
static int32_t find_residuals(const search *state, double *worst) {
  const int64_t n = state->n;
  find_ritz_vectors(state, state->width, state->size);
  for (int64_t pc = 0; pc < state->width; pc++) {
    double *vector = column_of(state, state->size + pc);
    pg_scaled(vector, -state->values[pc], vector, n);
    pg_add(vector, 1, vector + n, n);
  }
  remove_basis(state, state->width, n);
  int32_t columns = 0;
  *worst = 0;
  for (int64_t pc = 0; pc < state->width; pc++) {
    const double *residual = column_of(state, state->size + pc);
    const double length = sqrt(pg_long_dot(residual, residual, n));
    const double relative = length / fmax(state->values[pc], 1e-2 * state->values[0]);
    if (pc < state->solution->k && !is_noise(state, pc, length)) *worst = fmax(*worst, relative);
    if (relative > state->solution->tolerance / 2)
      pg_scaled(column_of(state, state->size + columns++), 1 / length, residual, n);
  }
  return columns;
}

static bool iterate(search *state) {
  pg_krylov *solution = state->solution;
  int32_t columns = state->width;
  for (solution->sweeps = 1;; solution->sweeps++) {
    if (!add_block(state, PG_MIN(columns, state->n - state->size))) return false;
    const bool is_full = state->capacity < state->n && state->size + state->width > state->capacity;
    if (!find_ritz_values(state, (is_full ? KEPT_BLOCKS : 1) * state->width)) return false;
    if (state->size == state->n || solution->sweeps >= solution->max_sweeps) return true;
    double worst = 0;
    columns = find_residuals(state, &worst);
    if (worst <= solution->tolerance) return true;
    state->model.progress = fmax(0, 0.5 * log(worst) / log(solution->tolerance));
    if (is_full) restart(state, columns);
  }
}

/* A Ritz vector's product is one step nearer, and as exact in a row of tiny weight as in any. That
 * of a vanishing eigenvalue is only rounding. */
static void report(const search *state) {
  const pg_krylov *solution = state->solution;
  const int64_t n = state->n, k = solution->k;
  find_ritz_vectors(state, solution->k, 0);
  for (int64_t pc = 0; pc < k; pc++) {
    const bool steps = !solution->exact && state->values[pc] > 0.1;
    const double *vector = column_of(state, pc) + (steps ? n : 0);
    const double length = sqrt(pg_long_dot(vector, vector, n));
    for (int64_t row = 0; row < n; row++)
      solution->vectors[row * k + pc] = vector[row] / length;
  }
  pg_copy(solution->values, state->values, k);
}

bool pg_krylov_solve(const pg_data *data, pg_krylov *solution) {
  pg_job *job = data->job;
  const int64_t n = data->n_rows, k = solution->k, width = PG_MIN(k + EXTRA_VECTORS, n);
  const int64_t capacity = n <= (BASIS_BLOCKS + 1) * width ? n : BASIS_BLOCKS * width;
  search state = {
      .data = data,
      .solution = solution,
      .n = (int32_t)n,
      .width = (int32_t)width,
      .capacity = (int32_t)capacity,
      .basis = PG_NEW(job, double, (2 * n * (capacity + width))),
      .projected = PG_NEW(job, double, (capacity * capacity)),
      .rotation = PG_NEW(job, double, (capacity * capacity)),
      .values = PG_NEW(job, double, capacity),
      .spare = PG_NEW(job, double, (capacity * ROWS_IN_CACHE * pg_threads(job, capacity))),
      .row_scale = PG_NEW(job, double, n),
  };
  if (!pg_model_init(&state.model, data, state.width, PG_RULE_COVARIANCE)) return false;
  for (int64_t row = 0; row < n; row++)
    state.row_scale[row] = sqrt(data->row_weight[row] / data->coverage[row]);
  choose_units(&state);
  if (!iterate(&state)) return false;
  report(&state);
  pg_free(job, state.basis);
  pg_free(job, state.model.request);
  pg_free(job, state.model.gradient);
  return true;
}
