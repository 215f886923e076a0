#include "pca/fit.h"

#include "pca/small.h"

/* Linkage widens the noise, so a PC this little above its ceiling may be noise too, and never
 * settle. It is waited for only so long. */
static const double WEAK_STRENGTH = 1.1;
enum { PATIENT_SWEEPS = 60, LEAST_ASSESSMENTS = 3 };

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
  const double ceiling =
      model->data->noise_ceiling * (fit->sweeps < PATIENT_SWEEPS ? 1 : WEAK_STRENGTH);
  double worst = 0;
  for (int32_t pc = 0; pc < fit->axes.rank; pc++) {
    if (fit->strength[pc] > ceiling) worst = fmax(worst, fit->movement[pc]);
  }
  fit->converged = ++fit->assessments >= LEAST_ASSESSMENTS && worst <= fit->tolerance;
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
