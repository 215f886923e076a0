#include "pca/shard.h"

PG_INLINE void centre_snps(const pg_shard *shard, const pg_tile_sums *sums) {
  const pg_tile *tile = sums->tile;
  const int64_t width = shard->k;
  for (int64_t run = 0; run < tile->n_runs; run++) {
    double *called = sums->by_run + run * width;
    pg_zero(sums->scratch, width);
    for (int64_t index = tile->run_starts[run]; index < tile->run_starts[run + 1]; index++) {
      const double mean = shard->snp_mean[tile->first_snp + index];
      const double weight = shard->snp_weight[tile->first_snp + index];
      double *values = sums->by_snp + index * width;
      PG_OMP(simd)
      for (int64_t i = 0; i < width; i++) {
        values[i] = weight * (values[i] - mean * called[i]);
        sums->scratch[i] += mean * values[i];
      }
    }
    pg_copy(called, sums->scratch, width);
  }
}

/* Sets `loadings` from the SNP's centred sums, and returns the squares that they explain. `square`
 * is minus the posterior's covariance, or for a gradient step the sum of a_i a_i'. */
PG_INLINE double apply_rule(const pg_shard *shard, int64_t p, int64_t snp, const double *square,
                            const double *sums, double *loadings, double *scratch) {
  if (shard->rule == PG_RULE_POSTERIOR) {
    pg_square_times(loadings, square, sums, p);
    pg_scaled(loadings, -1, loadings, pg_padded(p));
    return pg_dot(loadings, sums, p);
  }
  pg_copy(loadings, shard->held + snp * p, p);
  loadings[0] = 0;
  if (shard->rule == PG_RULE_FIXED) return 0;
  pg_square_times(scratch, square, loadings, p);
  for (int64_t pc = 1; pc < p; pc++) {
    const double curvature = square[pc * pg_padded(p) + pc];
    if (curvature > 0) loadings[pc] += shard->rate * (sums[pc] - scratch[pc]) / curvature;
  }
  pg_square_times(scratch, square, loadings, p);
  return 2 * pg_dot(loadings, sums, p) - pg_dot(loadings, scratch, p);
}

PG_INLINE void visit_run(const pg_shard *shard, int64_t p, const pg_tile_sums *tile_sums,
                         int64_t run) {
  const pg_tile *tile = tile_sums->tile;
  const int64_t k = p - 1, stride = pg_padded(p), size = p * stride;
  double *packed = tile_sums->by_run + run * pg_pairs(p), *totals = tile_sums->totals;
  double *square = tile_sums->scratch, *moments = square + size, *sums = moments + size;
  double *loadings = sums + stride, *scratch = loadings + stride;
  double log_determinant = 0, variance = 0;
  if (shard->rule != PG_RULE_FIXED) pg_unpack(square, packed, p);
  if (shard->rule == PG_RULE_POSTERIOR) {
    for (int64_t pc = 1; pc < p; pc++)
      square[pc * stride + pc] += shard->noise;
    log_determinant = pg_invert(square, p, PG_MAX(shard->noise * 1e-3, 1e-10), scratch);
  }
  pg_zero(moments, size);
  for (int64_t index = tile->run_starts[run]; index < tile->run_starts[run + 1]; index++) {
    const int64_t snp = tile->first_snp + index;
    const double mean = shard->snp_mean[snp], weight = shard->snp_weight[snp];
    double *values = tile_sums->by_snp + index * k;
    for (int64_t pc = 1; pc < p && shard->rule != PG_RULE_FIXED; pc++)
      sums[pc] = values[pc - 1] - mean * packed[pg_pairs(pc)];
    if (weight > 0) {
      totals[PG_TOTAL_EXPLAINED] +=
          weight * apply_rule(shard, p, snp, square, sums, loadings, scratch);
    } else {
      pg_zero(loadings, p);
    }
    loadings[0] += mean;
    pg_add_outer(moments, weight, loadings, p);
    pg_scaled(values, weight, loadings + 1, k);
    if (shard->latest != NULL) pg_copy(shard->latest + snp * p, loadings, p);
    if (shard->rule == PG_RULE_POSTERIOR) variance += shard->snp_variance[snp];
  }
  pg_add_padded(totals + PG_TOTAL_SQUARES, 1, moments, size);
  if (variance > 0) {
    totals[PG_TOTAL_LOG_DETERMINANT] += variance * log_determinant;
    pg_add_padded(moments, -shard->noise * variance, square, size);
  }
  pg_add_padded(totals + PG_TOTAL_SQUARES + size, 1, moments, size);
  pg_pack(packed, moments, p);
}

PG_INLINE void visit_runs(const pg_shard *shard, int64_t p, const pg_tile_sums *sums) {
  for (int64_t run = 0; run < sums->tile->n_runs; run++)
    visit_run(shard, p, sums, run);
}

/* The usual numbers of PCs are constants, so that their short loops unroll. */
PG_INLINE void visit_body(const pg_shard *shard, const pg_tile_sums *sums) {
  pg_zero(sums->scratch, shard->sweep.n_scratch);
  if (shard->rule == PG_RULE_COVARIANCE) {
    centre_snps(shard, sums);
  } else if (shard->k == 2) {
    visit_runs(shard, 3, sums);
  } else if (shard->k == 10) {
    visit_runs(shard, 11, sums);
  } else {
    visit_runs(shard, shard->k + 1, sums);
  }
}

PG_DISPATCH(visit, (shard, sums), const pg_shard *shard, const pg_tile_sums *sums)

static void visit_snps(void *context, const pg_tile_sums *sums) {
  const pg_shard *shard = context;
  visit(shard->job->simd, shard, sums);
}

/* Per row, its weight times a_i, and times the packed outer product of (1, a_i). */
static void set_row_values(const pg_shard *shard, const double *scores) {
  double *linear = shard->sweep.allele_values, *quadratic = shard->sweep.call_values;
  for (int64_t row = 0; row < shard->n_rows; row++, scores += shard->k) {
    *quadratic++ = shard->row_weight[row];
    for (int64_t pc = 0; pc < shard->k; pc++) {
      *quadratic++ = *linear = shard->row_weight[row] * scores[pc];
      pg_scaled(quadratic, *linear++, scores, pc + 1);
      quadratic += pc + 1;
    }
  }
}

bool pg_shard_answer(pg_shard *shard, const double *request, double *answer) {
  const pg_rule rule = shard->rule = (pg_rule)request[PG_ASK_RULE];
  const int64_t n = shard->n_rows, k = shard->k = (int64_t)request[PG_ASK_K];
  const int64_t call_width = pg_call_width(rule, k), length = pg_answer_length(rule, n, k);
  shard->noise = request[PG_ASK_NOISE];
  shard->rate = request[PG_ASK_RATE];
  if (request[PG_ASK_ACCEPT] != 0) {
    double *spare = shard->held;
    shard->held = shard->latest;
    shard->latest = spare;
  }
  pg_sweep *sweep = &shard->sweep;
  sweep->allele_width = (int32_t)k;
  sweep->call_width = (int32_t)call_width;
  sweep->n_totals = (int32_t)(length - n * (k + call_width));
  sweep->n_scratch = (int32_t)((2 * k + 5) * pg_padded(k + 1));
  sweep->visit_snps = visit_snps;
  sweep->context = shard;
  sweep->allele_sums = answer;
  sweep->call_sums = answer + n * k;
  sweep->totals = answer + n * (k + call_width);
  if (rule != PG_RULE_FIXED) {
    sweep->allele_values = pg_reserve(shard->job, sweep->allele_values, n * k, sizeof(double));
    sweep->call_values = pg_reserve(shard->job, sweep->call_values, n * call_width, sizeof(double));
    if (pg_failed(shard->job)) return false;
  }
  if (rule == PG_RULE_COVARIANCE) {
    pg_copy(sweep->allele_values, request + PG_ASK_SCORES, n * k);
    pg_copy(sweep->call_values, request + PG_ASK_SCORES, n * k);
  } else if (rule != PG_RULE_FIXED) {
    set_row_values(shard, request + PG_ASK_SCORES);
  }
  pg_zero(answer, length);
  return pg_run_sweep(shard->tiling, sweep);
}
