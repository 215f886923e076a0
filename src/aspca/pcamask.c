/* Gradient descent on the squared error of the called entries. An iteration steps the scores, then
 * the loadings, each entry by its gradient over its second derivative, times the learning rate. */
#include "aspca/fit.h"
#include "base/small.h"

/* Below this rate, steps are lost in rounding: the cost is at its minimum. */
static const double LEAST_RATE = 1e-4;

static void find_direction(const pg_model *model, double *direction) {
  const int64_t k = model->k;
  for (int64_t row = 0; row < model->data->n_rows; row++) {
    for (int64_t pc = 0; pc < k; pc++) {
      const double curvature = model->curvature[row * model->call_width + pg_pairs(pc + 2) - 1];
      const bool is_observed = curvature > 1e-7 * model->moments[pc * k + pc];
      direction[row * k + pc] = is_observed ? model->gradient[row * k + pc] / curvature : 0;
    }
  }
}

bool pg_fit_pcamask(const pg_data *data, pg_fit *fit, double *costs, double *rates) {
  pg_job *job = data->job;
  const int64_t k = fit->k, n_scores = data->n_rows * k;
  double *direction = PG_NEW(job, double, n_scores), *trial = PG_NEW(job, double, n_scores);
  double *moments = PG_NEW(job, double, (k * k)), cost = INFINITY, rate = 0;
  pg_model model;
  if (!pg_model_init(&model, data, fit->k, PG_RULE_GRADIENT)) return false;

  /* The first sweep, at rate 0, only measures the start. */
  for (fit->sweeps = 0; fit->sweeps < fit->max_sweeps && !fit->converged;) {
    pg_copy(trial, fit->scores, n_scores);
    pg_add(trial, rate, direction, n_scores);
    model.request[PG_ASK_RATE] = rate;
    model.request[PG_ASK_ACCEPT] = fit->sweeps > 0 && !fit->rejected;
    if (!pg_model_sweep(&model, trial)) return false;
    const double gain = cost - (data->total_squares - model.explained);
    rates[fit->sweeps] = rate;
    fit->rejected = !(gain > 0);
    if (!fit->rejected) cost = data->total_squares - model.explained;
    costs[fit->sweeps++] = cost;
    if (fit->rejected) {
      rate /= 2;
      fit->converged = rate < LEAST_RATE;
      continue;
    }
    pg_copy(fit->scores, trial, n_scores);
    pg_copy(moments, model.moments, k * k);
    find_direction(&model, direction);
    const double freedom = data->total_squares - (double)k * data->total_variance;
    fit->noise = fmax(cost / fmax(freedom, data->total_variance), 1e-4);
    if (!pg_axes_find(&fit->axes, &model, fit->scores)) return false;
    pg_fit_assess(fit, &model, direction);
    /* From a random start, PCs look like noise until they have emerged. */
    fit->converged &= gain < 0.1 * fit->tolerance * rate * model.explained;
    rate = fit->sweeps == 1 ? 1 : 1.1 * rate;
  }
  model.mean_moments = model.moments = moments;
  return pg_fit_finish(fit, &model);
}
