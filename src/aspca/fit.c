#include "aspca/fit.h"

#include "base/small.h"

/* Linkage widens the noise, so a PC this little above its ceiling may be noise too, and never
 * settle. It is waited for only so long, as are the first two PCs, which may be yet to emerge. */
static const double WEAK_STRENGTH = 1.1;
enum { PATIENT_SWEEPS = 60, LEAST_ASSESSMENTS = 3 };

/* The eigenvalues of the rows' covariance, over the mean of those that are noise. Where a SNP has
 * few observers, chance puts part of each PC on the diagonal, and so into every eigenvalue. A row's
 * weight multiplies its noise as well as its signal. */
static void set_strength(const pg_fit *fit, const pg_model *model) {
  const pg_data *data = model->data;
  const pg_axes *axes = &fit->axes;
  const double model_noise = model->request[PG_ASK_NOISE];
  double *excess = fit->strength, total_excess = 0, n = data->n_rows - 1;
  for (int32_t pc = 0; pc < axes->rank; pc++) {
    excess[pc] =
        axes->squares[pc] / axes->certainty[pc] / data->total_variance + model_noise - fit->noise;
    total_excess += excess[pc];
  }
  const double chance = model_noise > 0 ? data->total_variance / data->total_squares - 1 / n : 0;
  const double base = fit->noise + chance * total_excess;
  double trace = n * base + total_excess;
  for (int32_t pc = 0; pc < axes->rank && n >= axes->weight[pc] + 0.5; pc++) {
    if (base + excess[pc] <= data->noise_ceiling * axes->weight[pc] * trace / n) break;
    trace -= base + excess[pc];
    n -= axes->weight[pc];
  }
  for (int32_t pc = 0; pc < axes->rank; pc++)
    fit->strength[pc] = (base + excess[pc]) / (axes->weight[pc] * fmax(trace / n, 1e-9));
}

bool pg_fit_awaits(const pg_fit *fit, const pg_data *data, int32_t pc) {
  if (fit->assessments < PATIENT_SWEEPS) return pc < 2 || fit->strength[pc] > data->noise_ceiling;
  return fit->strength[pc] > data->noise_ceiling * WEAK_STRENGTH;
}

double pg_fit_assess(pg_fit *fit, pg_model *model, const double *change) {
  set_strength(fit, model);
  pg_axes_movement(&fit->axes, model->data, change, fit->movement);
  double worst = 0;
  for (int32_t pc = 0; pc < fit->axes.rank; pc++) {
    if (pg_fit_awaits(fit, model->data, pc)) worst = fmax(worst, fit->movement[pc]);
  }
  fit->converged = ++fit->assessments >= LEAST_ASSESSMENTS && worst <= fit->tolerance;
  const double done = fmax((double)fit->sweeps / fit->max_sweeps, log(worst) / log(fit->tolerance));
  model->progress = fmax(model->progress, 0.5 + 0.5 * fmin(done, 1));
  return worst;
}

bool pg_fit_finish(pg_fit *fit, const pg_model *model) {
  const pg_data *data = model->data;
  const pg_axes *axes = &fit->axes;
  const int64_t k = fit->k;
  if (!pg_axes_find(&fit->axes, model, fit->scores)) return false;
  set_strength(fit, model);
  pg_centre_rows(data, k, fit->scores, axes->centre);
  pg_map_rows(data->job, fit->scores, data->n_rows, k, axes->to_scores, k, fit->scores);
  return true;
}
