#include "aspca/model.h"

#include "base/batch.h"

/* Keeps singular systems solvable: sums of single-precision products are no more exact. */
static const double ROUNDING = 1e-7;

bool pg_model_init(pg_model *model, const pg_data *data, int32_t k, pg_rule rule) {
  pg_job *job = data->job;
  const int64_t n = data->n_rows;
  *model = (pg_model){
      .data = data,
      .k = k,
      .call_width = pg_call_width(rule, k),
      .request = PG_NEW(job, double, PG_ASK_SCORES + n * k),
      .gradient = PG_NEW(job, double, pg_answer_length(rule, n, k)),
      .mean_moments = PG_NEW(job, double, ((int64_t)k * k)),
      .moments = PG_NEW(job, double, ((int64_t)k * k)),
  };
  if (model->request == NULL || model->gradient == NULL) return false;
  model->request[PG_ASK_RULE] = rule;
  model->request[PG_ASK_K] = k;
  model->curvature = model->gradient + n * k;
  return !pg_failed(job);
}

bool pg_model_ask(const pg_model *model) {
  pg_progress(model->data->job, model->progress);
  return model->data->ask(model->data->shards, model->request, model->progress, model->gradient);
}

void pg_row_gradient(int64_t k, const double *scores, const double *curvature, double *sums) {
  for (int64_t pc = 0; pc < k; pc++) {
    const double *row = curvature + pg_pairs(pc + 1);
    sums[pc] -= row[0] + pg_dot(row + 1, scores, pc + 1);
    pg_add(sums, -scores[pc], row + 1, pc);
  }
}

bool pg_model_sweep(pg_model *model, const double *scores) {
  const int64_t n = model->data->n_rows, k = model->k;
  pg_copy(model->request + PG_ASK_SCORES, scores, n * k);
  if (!pg_model_ask(model)) return false;
  for (int64_t row = 0; row < n; row++)
    pg_row_gradient(k, scores + row * k, model->curvature + row * model->call_width,
                    model->gradient + row * k);
  const double *totals = model->curvature + n * model->call_width;
  model->explained = totals[PG_TOTAL_EXPLAINED];
  model->log_determinant = totals[PG_TOTAL_LOG_DETERMINANT];
  for (int64_t at = 0; at < k * k; at++) {
    const double *square = totals + PG_TOTAL_SQUARES + pg_pair(at / k + 1, at % k + 1);
    model->mean_moments[at] = square[0];
    model->moments[at] = square[pg_pairs(k + 1)];
  }
  return true;
}

static double ridge_of(const pg_model *model, int64_t pc) {
  return ROUNDING * model->moments[pc * model->k + pc] + 1e-100;
}

/* For a batch of rows from `first` on. */
PG_INLINE void solve_rows_body(const pg_model *model, int64_t first, int64_t n_vectors,
                               double *vectors, pg_batch *matrix) {
  const int64_t k = model->k, n = PG_MIN(PG_BATCH, model->data->n_rows - first);
  pg_batch *vector = matrix + pg_pairs(k), *solution = vector + k;
  double floor = INFINITY;
  for (int64_t pc = 0; pc < k; pc++) {
    for (int64_t lane = 0; lane < PG_BATCH; lane++) {
      const double *curvature =
          model->curvature + (first + PG_MIN(lane, n - 1)) * model->call_width;
      pg_set_lane(matrix + pg_pairs(pc), lane, curvature + pg_pair(pc + 1, 1), pc + 1);
      matrix[pg_pair(pc, pc)][lane] += ridge_of(model, pc);
    }
    floor = fmin(floor, ridge_of(model, pc));
  }
  pg_batch_invert(matrix, k, floor, vector, solution);
  for (int64_t i = 0; i < n_vectors; i++) {
    for (int64_t lane = 0; lane < n; lane++)
      pg_set_lane(vector, lane, vectors + ((first + lane) * n_vectors + i) * k, k);
    pg_batch_times(solution, matrix, vector, k);
    pg_scaled(*solution, -1, *solution, k * PG_BATCH);
    for (int64_t lane = 0; lane < n; lane++)
      pg_get_lane(vectors + ((first + lane) * n_vectors + i) * k, solution, lane, k);
  }
}

PG_DISPATCH(solve_rows, (model, first, n_vectors, vectors, matrix), const pg_model *model,
            int64_t first, int64_t n_vectors, double *vectors, pg_batch *matrix)

bool pg_model_solve(const pg_model *model, int64_t n_vectors, double *vectors) {
  pg_job *job = model->data->job;
  const int64_t n = model->data->n_rows, size = pg_pairs(model->k) + 2 * (int64_t)model->k;
  const int32_t threads = pg_threads(job, n * size >> 14);
  pg_batch *scratch = PG_NEW(job, pg_batch, (threads * size));
  if (scratch == NULL) return false;
  PG_OMP(parallel for num_threads(threads))
  for (int64_t first = 0; first < n; first += PG_BATCH)
    solve_rows(job->simd, model, first, n_vectors, vectors, scratch + pg_thread_id() * size);
  pg_free(job, scratch);
  return true;
}

bool pg_model_newton_steps(const pg_model *model, const double *scores, double *steps) {
  for (int64_t row = 0, at = 0; row < model->data->n_rows; row++) {
    for (int64_t pc = 0; pc < model->k; pc++, at++)
      steps[at] = model->gradient[at] - ridge_of(model, pc) * scores[at];
  }
  return pg_model_solve(model, 1, steps);
}
