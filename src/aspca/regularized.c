/* Each SNP's loadings are normal with the SNP's own variance, and are integrated out. The scores
 * and the noise maximise what is left: the likelihood of probabilistic PCA. Scores have no prior,
 * so sparse rows are noisy but not drawn to the origin. */
#include "aspca/fit.h"
#include "aspca/krylov.h"
#include "aspca/lbfgs.h"
#include "base/small.h"

static const double LEAST_NOISE = 1e-4, LEAST_CERTAINTY = 0.2, LONGEST_STEP = 0.5;

/* A rise of the cost by this much per unit of variance is within the rounding of the products. */
static const double ROUNDING = 1e-6;

static const double NEARLY_SETTLED = 0.01;
enum { SPELL = 4 };

/* A point is the scores, followed by the log of the noise. */
typedef struct {
  pg_fit *fit;
  pg_model model;
  int64_t n_scores;
  double *map, *newton_steps;
} problem;

static bool set_map(const problem *self, const double *moments, double floor, double power) {
  const pg_data *data = self->model.data;
  const int32_t k = self->fit->k;
  pg_scaled(self->map, 1 / data->total_variance, moments, (int64_t)k * k);
  return pg_matrix_power(data->job, k, self->map, floor, power);
}

static void apply_map(const problem *self, double *scores) {
  const int64_t k = self->fit->k;
  const pg_data *data = self->model.data;
  pg_map_rows(data->job, scores, data->n_rows, k, self->map, k, scores);
}

/* EM moves a PC by only its certainty times what Fisher scoring would. */
static void stretch(const void *context, double *step) {
  apply_map(context, step);
}

/* Fills in the point's gradient and EM step, and minus its log-likelihood. The step includes a
 * rescaling that gives the loadings their prior's variance (parameter expansion). */
static bool evaluate(problem *self, const pg_iterate *point, double *cost) {
  pg_model *model = &self->model;
  const pg_data *data = model->data;
  const int64_t k = model->k, n = self->n_scores;
  point->position[n] = fmin(fmax(point->position[n], log(LEAST_NOISE)), 1);
  const double noise = model->request[PG_ASK_NOISE] = self->fit->noise = exp(point->position[n]);
  self->fit->sweeps++;
  if (!pg_model_sweep(model, point->position) ||
      !pg_model_newton_steps(model, point->position, self->newton_steps) ||
      !set_map(self, model->moments, 1e-12, 0.5))
    return false;
  pg_copy(point->em_step, point->position, n);
  pg_add(point->em_step, 1, self->newton_steps, n);
  apply_map(self, point->em_step);
  pg_centre_rows(data, k, point->em_step, self->fit->axes.centre);
  pg_add(point->em_step, -1, point->position, n);
  for (int64_t row = 0; row < data->n_rows; row++)
    pg_scaled(point->gradient + row * k, -data->row_weight[row] / noise, model->gradient + row * k,
              k);

  const double misfit = (data->total_squares - model->explained) / noise;
  const double freedom = data->total_squares - (double)k * data->total_variance;
  double slope = freedom - misfit;
  for (int64_t pc = 0; pc < k; pc++)
    slope += model->moments[pc * k + pc];
  point->gradient[n] = slope / 2;
  point->em_step[n] = log(fmax(1 - slope / (data->total_squares + data->total_variance), 0.1));
  *cost = (model->log_determinant + misfit + freedom * point->position[n]) / 2;
  /* A row with too few calls can stray so far that rounding swamps the sums. */
  if (!(misfit > 0) || !isfinite(*cost + pg_dot(point->em_step, point->em_step, n)))
    *cost = INFINITY;
  return true;
}

/* Where the likelihood is nearly flat, the history can ask for a step of any length. A shift of
 * all rows is wholly flat, and stretch() would let it grow from step to step. */
static void limit_step(const problem *self, const double *position, double *step) {
  const int64_t n = self->n_scores;
  pg_centre_rows(self->model.data, self->fit->k, step, self->fit->axes.centre);
  const double length =
      fmax(sqrt(pg_dot(step, step, n) / pg_dot(position, position, n)), fabs(step[n]));
  if (length > LONGEST_STEP) pg_scaled(step, LONGEST_STEP / length, step, n + 1);
}

/* PCs within the noise wander for ever, and keep shaking the others. So once those have nearly
 * settled, the noise is held still: in spells, as a weak PC can emerge only while it is free. */
static void hold_noise(const problem *self, double *step) {
  const pg_fit *fit = self->fit;
  const pg_data *data = self->model.data;
  const int64_t k = fit->k;
  for (int32_t pc = 0; pc < fit->axes.rank; pc++) {
    if (pg_fit_awaits(fit, data, pc)) continue;
    for (double *row = step; row < step + self->n_scores; row += k)
      pg_add(row, -pg_dot(row, fit->axes.to_scores + pc * k, k), fit->axes.to_loadings + pc * k, k);
  }
}

/* A step that overshoots is cut to the minimum of a parabola; after that, EM's own is taken. */
static bool take_step(problem *self, const pg_iterate *here, double cost, double *step,
                      const pg_iterate *there, double *new_cost) {
  const int64_t n = self->n_scores + 1;
  const double allowed = cost + ROUNDING * self->model.data->total_variance;
  for (int32_t attempt = 0; attempt < 3; attempt++) {
    if (attempt == 2) pg_copy(step, here->em_step, n);
    limit_step(self, here->position, step);
    pg_copy(there->position, here->position, n);
    pg_add(there->position, 1, step, n);
    if (!evaluate(self, there, new_cost)) return false;
    if (*new_cost <= allowed || self->fit->sweeps >= self->fit->max_sweeps) break;
    const double descent = fmax(0, -pg_dot(here->gradient, step, n));
    pg_scaled(step, fmax(0.1, descent / (descent + *new_cost - cost) / 2), step, n);
  }
  return true;
}

static bool maximise(problem *self, pg_iterate here) {
  pg_fit *fit = self->fit;
  const pg_data *data = self->model.data;
  const int64_t n = self->n_scores + 1;
  pg_lbfgs history;
  pg_iterate there;
  double cost = 0, new_cost = 0, *step = PG_NEW(data->job, double, n);
  if (!pg_lbfgs_init(data->job, &history, n) || !pg_iterate_init(data->job, &there, n) ||
      !evaluate(self, &here, &cost))
    return false;
  while (true) {
    if (!pg_axes_find(&fit->axes, &self->model, here.position) ||
        !set_map(self, self->model.mean_moments, LEAST_CERTAINTY, -1))
      return false;
    pg_lbfgs_step(&history, &here, stretch, self, step);
    const double movement = pg_fit_assess(fit, &self->model, step);
    if (movement < NEARLY_SETTLED && fit->assessments / SPELL % 2 == 1) hold_noise(self, step);
    if (fit->converged || fit->sweeps >= fit->max_sweeps || fit->assessments > fit->max_steps)
      break;
    if (!take_step(self, &here, cost, step, &there, &new_cost)) return false;
    if (isinf(new_cost)) {
      if (!evaluate(self, &here, &cost)) return false;
      break;
    }
    pg_lbfgs_remember(&history, &here, &there);
    const pg_iterate spent = here;
    here = there;
    there = spent;
    cost = new_cost;
  }
  pg_copy(fit->scores, here.position, self->n_scores);
  pg_add(fit->scores, 1, self->newton_steps, self->n_scores);
  return true;
}

/* Scores whose PCs have the start's eigenvalues, less `noise`. They may replace its vectors. */
static void scale_start(const pg_data *data, const pg_krylov *start, double noise, double *scores) {
  const int64_t k = start->k;
  for (int64_t row = 0; row < data->n_rows; row++) {
    const double mass = data->row_weight[row] * data->coverage[row];
    for (int64_t pc = 0; pc < k; pc++)
      scores[row * k + pc] = start->vectors[row * k + pc] *
                             sqrt(fmax(start->values[pc] - noise, 0.01 * noise + 1e-9) / mass);
  }
}

/* By row: the iterates, the answer, and the shard's copy of the request. The start takes less. By
 * SNP: the loadings of the shard, of the PCs, and of the parts. */
double pg_fit_bytes(int64_t n_rows, int64_t n_snps, int64_t k) {
  const int64_t by_row = (3 * (PG_LBFGS_MEMORY + 2) + 8) * k + 2 * pg_pairs(k + 1);
  return (double)(n_rows * by_row + 4 * n_snps * (k + 1)) * sizeof(double);
}

bool pg_refit_regularized(const pg_data *data, pg_fit *fit) {
  pg_job *job = data->job;
  const int64_t k = fit->k, n_scores = data->n_rows * k;
  problem self = {.fit = fit,
                  .n_scores = n_scores,
                  .map = PG_NEW(job, double, (k * k)),
                  .newton_steps = PG_NEW(job, double, n_scores)};
  pg_iterate point;
  if (!pg_iterate_init(job, &point, n_scores + 1) ||
      !pg_model_init(&self.model, data, fit->k, PG_RULE_POSTERIOR))
    return false;
  self.model.progress = 0.5;
  pg_copy(point.position, fit->scores, n_scores);
  pg_centre_rows(data, k, point.position, fit->axes.centre);
  point.position[n_scores] = log(fit->noise);
  return maximise(&self, point) && pg_fit_finish(fit, &self.model);
}

bool pg_fit_regularized(const pg_data *data, pg_fit *fit, const pg_start *aims) {
  const double missing = aims->missing, closest = (aims->exact ? 1e-4 : 0.1) * fit->tolerance;
  /* The fewer calls are missing, the nearer the start is to the answer, and the more it pays. */
  pg_krylov start = {
      .k = fit->k,
      .max_sweeps = missing > 0 ? PG_MIN(fit->max_sweeps / 2, 60) : fit->max_sweeps - 1,
      .tolerance = fmin(fmax(closest, 0.2 * missing), 0.02 * fmin(1, data->noise_ceiling - 1)),
      .least = aims->least,
      .exact = aims->exact,
      .keys = aims->keys,
      .vectors = fit->scores,
      .values = PG_NEW(data->job, double, fit->k),
  };
  if (start.values == NULL || !pg_krylov_solve(data, &start)) return false;
  fit->sweeps = start.sweeps;
  fit->noise = fmax(LEAST_NOISE, start.noise);
  scale_start(data, &start, missing > 0 ? fit->noise : 0, fit->scores);
  if (missing > 0) return pg_refit_regularized(data, fit);

  /* With nothing missing the start is exact, and least squares gives its loadings. */
  pg_model model;
  if (!pg_model_init(&model, data, fit->k, PG_RULE_POSTERIOR)) return false;
  model.progress = 0.5;
  fit->converged = start.sweeps < start.max_sweeps;
  fit->sweeps++;
  return pg_model_sweep(&model, fit->scores) && pg_fit_finish(fit, &model);
}
