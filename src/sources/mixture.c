#include "sources/mixture.h"

#include "base/small.h"
#include "fstats/jackknife.h"
#include "sources/simplex.h"

typedef double by_reference[PG_MOST_WEIGHTS];

typedef struct {
  pg_moment_cells cells;
  int32_t n_sources, n_fitted, closest;
  double *totals;      /* the cells of all blocks */
  double noise_by_snp; /* the mean of the cell `noise`, which stands in where a SNP has one draw */
  pg_quadratic cost;
  by_reference linear, weights, pulls, alone; /* `pulls` is `weights` without the sources' */
  by_reference pull_slopes;
  double kept, fitted;            /* u, and the sum of the first `n_fitted` weights */
  double residual;                /* the f2 from t to the mixture of all references */
  double *all_free, *active_free; /* pg_invert_on() all references, and those in the mixture */
} target_fit;

/* Sets the cost to that of these cells, and returns its constant. All are linear in the cells. */
PG_INLINE double unpack(const target_fit *fit, const double *cells, double *linear, double *gram) {
  const pg_moment_cells *at = &fit->cells;
  const int64_t n = at->n_references;
  const double *product = cells + at->products;
  linear[0] = gram[0] = 0;
  for (int64_t i = 1; i < n; i++) {
    linear[i] = cells[i];
    gram[i] = gram[i * n] = 0;
    for (int64_t j = 1; j <= i; j++)
      gram[i * n + j] = gram[j * n + i] = *product++;
  }
  const double surplus = cells[at->noise] - fit->noise_by_snp * cells[at->seen_twice];
  return cells[0] - fit->noise_by_snp * cells[at->seen] -
         surplus * fit->totals[at->seen] / fit->totals[at->seen_twice];
}

/* The cost of these weights, without its constant. Leaves their slopes. */
PG_INLINE double cost_of(const pg_quadratic *cost, const double *weights, double *slopes) {
  pg_slopes(cost, weights, slopes);
  double sum = 0;
  for (int32_t i = 0; i < cost->n; i++)
    sum += weights[i] * (slopes[i] - cost->linear[i]);
  return sum;
}

/* The f2 from t' to a source, but for a constant. */
PG_INLINE double distance_to(const pg_quadratic *cost, const double *pull_slopes, double kept,
                             int64_t source) {
  return cost->gram[source * cost->n + source] + 2 * pull_slopes[source] / kept;
}

static bool estimate(target_fit *fit, const double *means, double *est) {
  const int32_t n = fit->cells.n_references, k = fit->n_sources;
  const uint64_t all = UINT64_MAX >> (64 - n), sources = UINT64_MAX >> (64 - k);
  const pg_quadratic *cost = &fit->cost;
  unpack(fit, means, fit->linear, cost->gram);
  if (!pg_make_convex(cost, all, fit->all_free)) return false;
  pg_minimise(cost, sources, 0, fit->alone, fit->active_free);
  pg_minimise(cost, sources, all & ~sources, fit->weights, fit->active_free);
  const double constant = unpack(fit, means, fit->linear, cost->gram);
  for (int32_t i = 0; i < n; i++) {
    fit->pulls[i] = i < k ? 0 : fit->weights[i];
    fit->kept += fit->weights[i] - fit->pulls[i];
    if (i < fit->n_fitted) fit->fitted += fit->weights[i];
  }
  if (fit->kept <= 0) fit->kept = fit->fitted = NAN;
  pg_slopes(cost, fit->pulls, fit->pull_slopes);
  by_reference slopes = {0}, distances = {0};
  for (int32_t i = 0; i < k; i++) {
    distances[i] = distance_to(cost, fit->pull_slopes, fit->kept, i);
    if (distances[i] < distances[fit->closest]) fit->closest = i;
  }
  for (int32_t i = 0; i < n; i++)
    est[i] = fit->weights[i] / (i < k ? fit->kept : 1);
  for (int32_t i = 0; i < k; i++)
    est[n + i] = distances[i] - distances[fit->closest];
  fit->residual = constant + cost_of(cost, fit->weights, slopes);
  est[n + k] = fit->residual / (fit->fitted * fit->fitted);
  est[n + k + 1] = constant + cost_of(cost, fit->alone, slopes);
  return true;
}

/* Fills Newton's step for these slopes, and returns the sum of the sources' steps. */
PG_INLINE double newton_step(const target_fit *fit, const double *inverse, const double *slopes,
                             double *step) {
  const int64_t n = fit->cells.n_references;
  double of_sources = 0;
  for (int64_t i = 0; i < n; i++) {
    double sum = 0;
    for (int64_t j = 0; j < n; j++)
      sum -= inverse[i * n + j] * slopes[j];
    step[i] = sum;
    if (i < fit->n_sources) of_sources += sum;
  }
  return of_sources;
}

/* How each statistic follows a small `change` of the cells' means, to first order. `work` has room
 * for 4 + n vectors by reference. */
PG_INLINE void find_influence(const target_fit *fit, const double *change, double *work,
                              double *influence, int64_t stride) {
  const int64_t n = fit->cells.n_references, k = fit->n_sources;
  const double kept = fit->kept;
  double *linear = work, *slopes = work + n, *step = work + 2 * n, *moves = work + 3 * n;
  const pg_quadratic cost = {(int32_t)n, work + 4 * n, linear, NULL};
  const double constant = unpack(fit, change, linear, cost.gram);
  influence[(n + k + 1) * stride] = constant + cost_of(&cost, fit->alone, slopes);
  const double residual = constant + cost_of(&cost, fit->weights, slopes);

  double gain = newton_step(fit, fit->all_free, slopes, step);
  for (int64_t i = 0; i < k; i++)
    influence[i * stride] = (step[i] - fit->weights[i] / kept * gain) / kept;
  gain = newton_step(fit, fit->active_free, slopes, step);
  for (int64_t i = k; i < n; i++)
    influence[i * stride] = step[i];
  double fitted_gain = gain;
  for (int64_t i = k; i < fit->n_fitted; i++)
    fitted_gain += step[i];
  influence[(n + k) * stride] =
      (residual - 2 * fit->residual * fitted_gain / fit->fitted) / (fit->fitted * fit->fitted);

  pg_slopes(&cost, fit->pulls, slopes);
  for (int64_t i = 0; i < k; i++) {
    for (int64_t j = k; j < n; j++)
      slopes[i] += fit->cost.gram[i * n + j] * step[j];
    slopes[i] -= fit->pull_slopes[i] * gain / kept;
    moves[i] = distance_to(&cost, slopes, kept, i);
  }
  for (int64_t i = 0; i < k; i++)
    influence[(n + i) * stride] = moves[i] - moves[fit->closest];
}

static int64_t scratch_size(const pg_mixtures *input) {
  const int64_t n = input->n_references, n_cells = pg_moment_cells_of(input->n_references).n_cells;
  return 2 * n_cells + 5 * n * n + 4 * n;
}

PG_INLINE void fit_target(const pg_mixtures *input, int64_t target, double *scratch,
                          const pg_mixture_fits *fits) {
  const pg_moment_cells at = pg_moment_cells_of(input->n_references);
  const int64_t n = at.n_references, n_blocks = input->n_blocks;
  const int64_t n_statistics = pg_n_mixture_statistics(at.n_references, input->n_sources);
  const int64_t first = target * n_statistics, step = (int64_t)at.n_cells * input->n_targets;
  const double *sums = input->sums + target * at.n_cells;
  pg_zero(scratch, scratch_size(input));
  double *cells = scratch + at.n_cells, *squares = cells + at.n_cells, *work = squares + 4 * n * n;
  double *deviations = fits->deviations + first * n_blocks;
  pg_zero(deviations, n_statistics * n_blocks);
  target_fit fit = {
      .cells = at, .n_sources = input->n_sources, .n_fitted = input->n_fitted, .totals = scratch};
  fit.cost = (pg_quadratic){at.n_references, squares, fit.linear, squares + n * n};
  fit.all_free = squares + 2 * n * n;
  fit.active_free = squares + 3 * n * n;

  for (int64_t block = 0; block < n_blocks; block++)
    pg_add(fit.totals, 1, sums + block * step, at.n_cells);
  const double draws = fit.totals[at.draws];
  fit.noise_by_snp = fit.totals[at.noise] / fit.totals[at.seen_twice];
  fits->n_snps[target] = fit.totals[at.seen];
  pg_scaled(cells, 1 / draws, fit.totals, at.n_cells);
  const bool is_fitted = draws > 0 && estimate(&fit, cells, fits->est + first);

  double squared_shares = 0;
  for (int64_t block = 0; is_fitted && block < n_blocks; block++) {
    const double share = sums[block * step + at.draws] / draws;
    if (share == 0) continue;
    /* A block's departure from the mean is short by its own part in that mean. */
    const double scale = 1 / (draws * sqrt(1 - share));
    pg_scaled(cells, scale, sums + block * step, at.n_cells);
    pg_add(cells, -scale * share, fit.totals, at.n_cells);
    find_influence(&fit, cells, work, deviations + block, n_blocks);
    squared_shares += share * share;
  }
  fits->n_blocks[target] = is_fitted ? 1 / squared_shares : 0;
  for (int64_t i = 0; !is_fitted && i < n_statistics; i++)
    fits->est[first + i] = NAN;
}
PG_DISPATCH_CALL(mixture_task, fit_target(input, target, scratch, fits),
                 (input, target, scratch, fits), const void *input, int64_t target, double *scratch,
                 void *fits)

bool pg_fit_mixtures(pg_job *job, const pg_mixtures *input, pg_mixture_fits *fits) {
  return pg_for_each_row(job, mixture_task, input, input->n_targets, scratch_size(input), fits);
}
