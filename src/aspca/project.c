#include "aspca/project.h"

#include "base/small.h"

/* Leaving out block b moves a row by -H^-1 g_b / (1 - h_b), where g_b is the block's part of the
 * gradient and h_b its share of the curvature H. The axes stay fixed, so all replicates are
 * aligned. The weighted jackknife (Busing et al. 1999) sums (1 - h_b) times the squares of those
 * moves. */
typedef struct {
  const pg_model *whole;
  pg_model model;
  const pg_projection *projection;
  int32_t block;
  double *information;
} jackknife;

static double trace_of(const double *curvature, int64_t k) {
  double trace = 0;
  for (int64_t pc = 0; pc < k; pc++)
    trace += curvature[pg_pairs(pc + 2) - 1];
  return trace;
}

static void pool_groups(const pg_model *model, const int32_t *leaders) {
  const int64_t k = model->k, width = model->call_width;
  for (int64_t row = 0; row < model->data->n_rows; row++) {
    if (leaders[row] == row) continue;
    pg_add(model->gradient + leaders[row] * k, 1, model->gradient + row * k, k);
    pg_add(model->curvature + leaders[row] * width, 1, model->curvature + row * width, width);
  }
}

/* Later PCs are partly made of a fitted row's own noise, and would take it out of the residuals.
 * So past the first two, a PC enters those of earlier PCs only by its mean effect on a block. */
static void keep_later_noise(int64_t k, const double *scores, const double *block,
                             const double *whole, double share, double *gradient) {
  for (int64_t later = 2; later < k; later++) {
    pg_add(gradient, scores[later], block + pg_pairs(later + 1) + 1, later);
    pg_add(gradient, -share * scores[later], whole + pg_pairs(later + 1) + 1, later);
  }
}

static void add_block(void *context, int32_t end) {
  jackknife *self = context;
  const pg_projection *projection = self->projection;
  if (end < projection->breaks[self->block]) return;
  self->block = PG_MIN(self->block + 1, projection->n_blocks - 1);
  const int64_t n = self->model.data->n_rows, k = projection->k, width = self->model.call_width;
  pool_groups(&self->model, projection->leaders);
  for (int64_t row = 0; row < n; row++) {
    const double *curvature = self->model.curvature + row * width;
    const double share = trace_of(curvature, k) / self->information[row];
    if (!(share > 1e-7)) continue;
    double *gradient = self->model.gradient + row * k;
    pg_row_gradient(k, projection->scores + row * k, curvature, gradient);
    keep_later_noise(k, projection->scores + row * k, curvature,
                     self->whole->curvature + row * width, share, gradient);
    for (int64_t pc = 0; pc < k; pc++)
      pg_add(projection->covariance + (row * k + pc) * k, gradient[pc] / fmax(1 - share, 1e-7),
             gradient, k);
    projection->blocks[row] += share * share;
  }
  pg_zero(self->model.gradient, n * k);
  pg_zero(self->model.curvature, n * width);
}

static void transpose(double *square, int64_t k) {
  for (int64_t pc = 0; pc < k; pc++) {
    for (int64_t other = 0; other < pc; other++) {
      const double cell = square[pc * k + other];
      square[pc * k + other] = square[other * k + pc];
      square[other * k + pc] = cell;
    }
  }
}

static bool find_covariance(const pg_model *whole, const pg_projection *projection) {
  const pg_data *data = whole->data;
  const int64_t n = data->n_rows, k = projection->k;
  jackknife self = {
      .whole = whole, .projection = projection, .information = PG_NEW(data->job, double, n)};
  if (!pg_model_init(&self.model, data, projection->k, PG_RULE_FIXED)) return false;
  for (int64_t row = 0; row < n; row++)
    self.information[row] = trace_of(whole->curvature + row * whole->call_width, k);
  pg_sweep *sweep = &((pg_shard *)data->shards)->sweep;
  sweep->after_tile = add_block;
  sweep->tile_context = &self;
  self.model.progress = sweep->progress_from = sweep->progress_to;
  sweep->progress_to = 1;
  if (!pg_model_sweep(&self.model, projection->scores)) return false;
  /* The inverse of the curvature goes on either side. */
  if (!pg_model_solve(whole, k, projection->covariance)) return false;
  for (int64_t row = 0; row < n; row++) {
    transpose(projection->covariance + row * k * k, k);
    if (projection->blocks[row] > 0) projection->blocks[row] = 1 / projection->blocks[row];
  }
  return pg_model_solve(whole, k, projection->covariance);
}

static bool ask_shard(void *shard, const double *request, double progress, double *answer) {
  (void)progress; /* the sweeps report their own */
  return pg_shard_answer(shard, request, answer);
}

bool pg_project(pg_shard *shard, const pg_projection *projection) {
  const pg_data data = {
      .job = shard->job, .n_rows = shard->n_rows, .ask = ask_shard, .shards = shard};
  pg_model model;
  if (!pg_model_init(&model, &data, projection->k, PG_RULE_FIXED)) return false;
  shard->sweep.progress_to = projection->n_blocks > 0 ? 0.3 : 1;
  if (!pg_model_sweep(&model, projection->scores)) return false;
  pool_groups(&model, projection->leaders);
  if (!pg_model_newton_steps(&model, projection->scores, projection->scores)) return false;
  return projection->n_blocks == 0 || find_covariance(&model, projection);
}
