#include "pca/model.h"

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
  return model->data->ask(model->data->shards, model->request, model->gradient);
}

void pg_row_gradient(int64_t k, const double *scores, const double *curvature, double *sums) {
  for (int64_t pc = 0; pc < k; pc++) {
    const double *row = curvature + pg_pairs(pc + 1);
    sums[pc] -= row[0] + pg_dot(row + 1, scores, pc + 1);
    pg_add(sums, -scores[pc], row + 1, pc);
  }
}

bool pg_model_sweep(pg_model *model, const double *scores) {
  const int64_t n = model->data->n_rows, k = model->k, stride = pg_padded(k + 1);
  pg_copy(model->request + PG_ASK_SCORES, scores, n * k);
  if (!pg_model_ask(model)) return false;
  for (int64_t row = 0; row < n; row++)
    pg_row_gradient(k, scores + row * k, model->curvature + row * model->call_width,
                    model->gradient + row * k);
  const double *totals = model->curvature + n * model->call_width;
  model->explained = totals[PG_TOTAL_EXPLAINED];
  model->log_determinant = totals[PG_TOTAL_LOG_DETERMINANT];
  for (int64_t pc = 0; pc < k; pc++) {
    const double *row = totals + PG_TOTAL_SQUARES + (pc + 1) * stride + 1;
    pg_copy(model->mean_moments + pc * k, row, k);
    pg_copy(model->moments + pc * k, row + (k + 1) * stride, k);
  }
  return true;
}

static double ridge_of(const pg_model *model, int64_t pc) {
  return ROUNDING * model->moments[pc * model->k + pc] + 1e-100;
}

void pg_row_inverse(const pg_model *model, int64_t row, double *square) {
  const int64_t k = model->k, stride = pg_padded(k);
  const double *curvature = model->curvature + row * model->call_width;
  double floor = INFINITY;
  for (int64_t pc = 0; pc < k; pc++) {
    for (int64_t other = 0; other <= pc; other++)
      square[pc * stride + other] = square[other * stride + pc] =
          curvature[pg_pairs(pc + 1) + other + 1];
    square[pc * stride + pc] += ridge_of(model, pc);
    floor = fmin(floor, ridge_of(model, pc));
  }
  pg_invert(square, k, floor, square + k * stride);
}

bool pg_model_newton_steps(const pg_model *model, const double *scores, double *steps) {
  pg_job *job = model->data->job;
  const int64_t n = model->data->n_rows, k = model->k, size = (k + 1) * pg_padded(k) + 16;
  const int32_t threads = pg_threads(job, n / 256);
  double *squares = PG_NEW(job, double, (threads * size));
  if (squares == NULL) return false;
  PG_OMP(parallel for num_threads(threads))
  for (int64_t row = 0; row < n; row++) {
    double *square = squares + pg_thread_id() * size, *step = square + k * pg_padded(k);
    pg_row_inverse(model, row, square);
    for (int64_t pc = 0, at = row * k; pc < k; pc++, at++)
      steps[at] = ridge_of(model, pc) * scores[at] - model->gradient[at];
    pg_square_times(step, square, steps + row * k, k);
    pg_copy(steps + row * k, step, k);
  }
  pg_free(job, squares);
  return true;
}
