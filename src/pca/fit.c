#include "pca/fit.h"

#include "pca/small.h"

/* Unlinked noise ends at the edge of the Marchenko-Pastur law; the margin is for linkage. */
double pg_noise_ceiling(const pg_data *data) {
  return 1.1 * pow(1 + sqrt((double)data->n_rows / data->n_snps), 2);
}

static void set_strength(const pg_fit *fit, const pg_model *model) {
  for (int32_t pc = 0; pc < fit->axes.rank; pc++) {
    const double variance =
        fit->axes.squares[pc] / fit->axes.certainty[pc] / model->data->total_variance;
    fit->strength[pc] = (variance + model->request[PG_ASK_NOISE]) / fit->noise;
  }
}

void pg_fit_assess(pg_fit *fit, pg_model *model, const double *change) {
  set_strength(fit, model);
  pg_axes_movement(&fit->axes, model->data, change, fit->movement);
  double worst = 0;
  for (int32_t pc = 0; pc < fit->axes.rank; pc++) {
    if (fit->strength[pc] > pg_noise_ceiling(model->data)) worst = fmax(worst, fit->movement[pc]);
  }
  fit->converged = worst <= fit->tolerance;
  const double done = fmax((double)fit->sweeps / fit->max_sweeps, log(worst) / log(fit->tolerance));
  model->progress = fmax(model->progress, 0.5 + 0.5 * fmin(done, 1));
}

bool pg_fit_finish(pg_fit *fit, const pg_model *model) {
  const pg_data *data = model->data;
  const pg_axes *axes = &fit->axes;
  const int64_t k = fit->k;
  if (!pg_axes_find(&fit->axes, model, fit->scores)) return false;
  set_strength(fit, model);
  pg_centre_rows(data, k, fit->scores, axes->centre);
  pg_map_rows(fit->scores, data->n_rows, k, k, axes->to_scores, axes->scratch);
  return true;
}
