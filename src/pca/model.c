#include "pca/model.h"

#include "pca/small.h"

enum { EXPLAINED, LOG_DETERMINANT, SQUARES };

/* Keeps singular systems solvable: sums of single-precision products are no more exact. */
static const double ROUNDING = 1e-7;

/* Sets `loadings` from the SNP's centred sums, and returns the squares that they explain. `square`
 * is minus the posterior's covariance, or for a gradient step the sum of a_i a_i'. */
PG_INLINE double apply_rule(const pg_model *model, int64_t p, int64_t snp, const double *square,
                            const double *sums, double *loadings, double *scratch) {
  if (model->rule == PG_RULE_POSTERIOR) {
    pg_square_times(loadings, square, sums, p);
    pg_scaled(loadings, -1, loadings, pg_padded(p));
    return pg_dot(loadings, sums, p);
  }
  pg_copy(loadings, model->previous + snp * p, p);
  loadings[0] = 0;
  if (model->rule == PG_RULE_FIXED) return 0;
  pg_square_times(scratch, square, loadings, p);
  for (int64_t pc = 1; pc < p; pc++) {
    const double curvature = square[pc * pg_padded(p) + pc];
    if (curvature > 0) loadings[pc] += model->rate * (sums[pc] - scratch[pc]) / curvature;
  }
  pg_square_times(scratch, square, loadings, p);
  return 2 * pg_dot(loadings, sums, p) - pg_dot(loadings, scratch, p);
}

PG_INLINE void visit_run(const pg_model *model, int64_t p, const pg_tile_sums *tile_sums,
                         int64_t run) {
  const pg_data *data = model->data;
  const pg_tile *tile = tile_sums->tile;
  const int64_t k = p - 1, stride = pg_padded(p), size = p * stride;
  double *packed = tile_sums->by_run + run * pg_pairs(p), *totals = tile_sums->totals;
  double *square = tile_sums->scratch, *moments = square + size, *sums = moments + size;
  double *loadings = sums + stride, *scratch = loadings + stride;
  double log_determinant = 0, variance = 0;
  if (model->rule != PG_RULE_FIXED) pg_unpack(square, packed, p);
  if (model->rule == PG_RULE_POSTERIOR) {
    for (int64_t pc = 1; pc < p; pc++)
      square[pc * stride + pc] += model->noise;
    log_determinant = pg_invert(square, p, PG_MAX(model->noise, ROUNDING) * 1e-3, scratch);
  }
  pg_zero(moments, size);
  for (int64_t index = tile->run_starts[run]; index < tile->run_starts[run + 1]; index++) {
    const int64_t snp = tile->first_snp + index;
    const double mean = data->snp_mean[snp], weight = data->snp_weight[snp];
    double *values = tile_sums->by_snp + index * k;
    for (int64_t pc = 1; pc < p && model->rule != PG_RULE_FIXED; pc++)
      sums[pc] = values[pc - 1] - mean * packed[pg_pairs(pc)];
    if (weight > 0) {
      totals[EXPLAINED] += weight * apply_rule(model, p, snp, square, sums, loadings, scratch);
    } else {
      pg_zero(loadings, p);
    }
    loadings[0] += mean;
    pg_add_outer(moments, weight, loadings, p);
    pg_scaled(values, weight, loadings + 1, k);
    if (model->loadings != NULL) pg_copy(model->loadings + snp * p, loadings, p);
    if (model->rule == PG_RULE_POSTERIOR) variance += data->snp_variance[snp];
  }
  pg_add_padded(totals + SQUARES, 1, moments, size);
  if (variance > 0) {
    totals[LOG_DETERMINANT] += variance * log_determinant;
    pg_add_padded(moments, -model->noise * variance, square, size);
  }
  pg_add_padded(totals + SQUARES + size, 1, moments, size);
  pg_pack(packed, moments, p);
}

PG_INLINE void visit_runs(const pg_model *model, int64_t p, const pg_tile_sums *sums) {
  for (int64_t run = 0; run < sums->tile->n_runs; run++)
    visit_run(model, p, sums, run);
}

/* The usual numbers of PCs are constants, so that their short loops unroll. */
PG_INLINE void visit_body(const pg_model *model, const pg_tile_sums *sums) {
  pg_zero(sums->scratch, model->sweep.n_scratch);
  if (model->k == 2) {
    visit_runs(model, 3, sums);
  } else if (model->k == 10) {
    visit_runs(model, 11, sums);
  } else {
    visit_runs(model, model->k + 1, sums);
  }
}

PG_DISPATCH(visit, (model, sums), const pg_model *model, const pg_tile_sums *sums)

static void visit_snps(void *context, const pg_tile_sums *sums) {
  const pg_model *model = context;
  visit(model->data->job->simd, model, sums);
}

bool pg_model_init(pg_model *model, const pg_data *data, int32_t k, pg_rule rule) {
  pg_job *job = data->job;
  const int64_t n = data->n_rows, p = k + 1, size = p * pg_padded(p);
  *model = (pg_model){
      .data = data,
      .k = k,
      .rule = rule,
      .gradient = PG_NEW(job, double, n *k),
      .curvature = PG_NEW(job, double, n *pg_pairs(p)),
      .mean_moments = PG_NEW(job, double, (int64_t)k *k),
      .moments = PG_NEW(job, double, (int64_t)k *k),
  };
  model->sweep = (pg_sweep){
      .allele_width = k,
      .call_width = (int32_t)pg_pairs(p),
      .n_totals = (int32_t)(SQUARES + 2 * size),
      .n_scratch = (int32_t)(2 * size + 3 * pg_padded(p)),
      .visit_snps = visit_snps,
      .context = model,
      .allele_sums = model->gradient,
      .call_sums = model->curvature,
      .totals = PG_NEW(job, double, SQUARES + 2 * size),
  };
  if (rule != PG_RULE_FIXED) {
    model->sweep.allele_values = PG_NEW(job, double, n *k);
    model->sweep.call_values = PG_NEW(job, double, n *pg_pairs(p));
  }
  return !pg_failed(job);
}

/* Per row, its weight times a_i, and times the packed outer product of (1, a_i). */
static void set_row_values(const pg_model *model, const double *scores) {
  double *linear = model->sweep.allele_values, *quadratic = model->sweep.call_values;
  for (int64_t row = 0; row < model->data->n_rows; row++, scores += model->k) {
    *quadratic++ = model->data->row_weight[row];
    for (int64_t pc = 0; pc < model->k; pc++) {
      *quadratic++ = *linear = model->data->row_weight[row] * scores[pc];
      pg_scaled(quadratic, *linear++, scores, pc + 1);
      quadratic += pc + 1;
    }
  }
}

void pg_row_gradient(int64_t k, const double *scores, const double *curvature, double *sums) {
  for (int64_t pc = 0; pc < k; pc++) {
    const double *row = curvature + pg_pairs(pc + 1);
    sums[pc] -= row[0] + pg_dot(row + 1, scores, pc + 1);
    pg_add(sums, -scores[pc], row + 1, pc);
  }
}

bool pg_model_sweep(pg_model *model, const double *scores) {
  const pg_sweep *sweep = &model->sweep;
  const int64_t n = model->data->n_rows, k = model->k, stride = pg_padded(k + 1);
  if (model->rule != PG_RULE_FIXED) set_row_values(model, scores);
  pg_zero(model->gradient, n * k);
  pg_zero(model->curvature, n * sweep->call_width);
  pg_zero(sweep->totals, sweep->n_totals);
  if (!pg_run_sweep(model->data->tiling, sweep)) return false;
  for (int64_t row = 0; row < n; row++)
    pg_row_gradient(k, scores + row * k, model->curvature + row * sweep->call_width,
                    model->gradient + row * k);
  model->explained = sweep->totals[EXPLAINED];
  model->log_determinant = sweep->totals[LOG_DETERMINANT];
  for (int64_t pc = 0; pc < k; pc++) {
    const double *row = sweep->totals + SQUARES + (pc + 1) * stride + 1;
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
  const double *curvature = model->curvature + row * model->sweep.call_width;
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
  double *squares = PG_NEW(job, double, threads *size);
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
