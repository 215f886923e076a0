#include "aspca/shard.h"

#include "base/batch.h"

/* With a gain, loadings become whole numbers, and their products with the mean multiples of 1 / 64.
 * Every sum of the sweep is then exact, whatever the tiles and the kernel. */
PG_INLINE void centre_snps(const pg_shard *shard, const pg_tile_sums *sums, bool rounds) {
  const pg_tile *tile = sums->tile;
  const int64_t width = shard->k;
  for (int64_t run = 0; run < tile->n_runs; run++) {
    double *called = sums->by_run + run * width;
    pg_zero(sums->scratch, width);
    for (int64_t index = tile->run_starts[run]; index < tile->run_starts[run + 1]; index++) {
      const double mean = shard->snp_mean[tile->first_snp + index];
      const double weight = shard->snp_weight[tile->first_snp + index] * (rounds ? shard->gain : 1);
      double *values = sums->by_snp + index * width;
      PG_OMP(simd)
      for (int64_t i = 0; i < width; i++) {
        const double loading = weight * (values[i] - mean * called[i]);
        values[i] = rounds ? pg_nearest(loading) : loading;
        sums->scratch[i] += rounds ? pg_nearest(64 * mean * values[i]) / 64 : mean * loading;
      }
    }
    pg_copy(called, sums->scratch, width);
  }
}

/* A batch of runs, and one SNP of each. Vectors have p = k + 1 elements, the first for s_j0. */
typedef struct {
  pg_batch *matrix; /* the sum of a_i a_i', and for the posterior then minus its covariance */
  pg_batch *moments, *squares, *expected; /* over these runs, and two totals over the tile */
  pg_batch *called, *sums, *loadings, *spare;
  pg_batch mean, weight, variance, explained;
} run_batch;

PG_INLINE int64_t scratch_length(int64_t p) {
  return PG_BATCH * (4 * pg_pairs(p) + 4 * p);
}

PG_INLINE run_batch lay_out(double *scratch, int64_t p) {
  pg_batch *matrices = (pg_batch *)scratch, *vectors = matrices + 4 * pg_pairs(p);
  return (run_batch){.matrix = matrices,
                     .moments = matrices + pg_pairs(p),
                     .squares = matrices + 2 * pg_pairs(p),
                     .expected = matrices + 3 * pg_pairs(p),
                     .called = vectors,
                     .sums = vectors + p,
                     .loadings = vectors + 2 * p,
                     .spare = vectors + 3 * p};
}

PG_INLINE void step_loadings(const pg_shard *shard, int64_t p, const run_batch *batch) {
  pg_batch_times(batch->spare, batch->matrix, batch->loadings, p);
  for (int64_t pc = 1; pc < p; pc++) {
    for (int32_t lane = 0; lane < PG_BATCH; lane++) {
      const double curvature = batch->matrix[pg_pair(pc, pc)][lane];
      const double gradient = batch->sums[pc][lane] - batch->spare[pc][lane];
      if (curvature > 0) batch->loadings[pc][lane] += shard->rate * gradient / curvature;
    }
  }
}

/* Sets the loadings from the SNPs' sums, and adds the squares that they explain. */
PG_INLINE void apply_rule(const pg_shard *shard, int64_t p, run_batch *batch) {
  pg_batch *sums = batch->sums, *loadings = batch->loadings, explained;
  for (int64_t pc = 1; pc < p; pc++)
    PG_EACH(lane)
      sums[pc][lane] -= batch->mean[lane] * batch->called[pc][lane];
  if (shard->rule == PG_RULE_POSTERIOR) {
    pg_batch_times(loadings, batch->matrix, sums, p);
    pg_scaled(*loadings, -1, *loadings, p * PG_BATCH);
    pg_batch_dot(explained, loadings, sums, p);
  } else {
    step_loadings(shard, p, batch);
    pg_batch_times(batch->spare, batch->matrix, loadings, p);
    for (int64_t pc = 0; pc < p; pc++)
      PG_EACH(lane)
        batch->spare[pc][lane] = 2 * sums[pc][lane] - batch->spare[pc][lane];
    pg_batch_dot(explained, loadings, batch->spare, p);
  }
  PG_EACH(lane)
    batch->explained[lane] += batch->weight[lane] * explained[lane];
}

/* Visits the SNP `offset` places into each of the n runs at `starts`. False if none is as long. */
PG_INLINE bool visit_batch(const pg_shard *shard, int64_t p, const pg_tile_sums *tile_sums,
                           const uint16_t *starts, int64_t n, int64_t offset, run_batch *batch) {
  const int64_t k = p - 1, first_snp = tile_sums->tile->first_snp;
  int64_t lanes[PG_BATCH], n_lanes = 0;
  for (int64_t lane = 0; lane < n; lane++) {
    lanes[n_lanes] = lane;
    n_lanes += starts[lane] + offset < starts[lane + 1];
  }
  if (n_lanes == 0) return false;
  pg_zero(batch->weight, PG_BATCH);
  for (const int64_t *lane = lanes; lane < lanes + n_lanes; lane++) {
    const int64_t index = starts[*lane] + offset, snp = first_snp + index;
    batch->mean[*lane] = shard->snp_mean[snp];
    batch->weight[*lane] = shard->snp_weight[snp];
    if (shard->rule == PG_RULE_POSTERIOR) {
      batch->variance[*lane] += shard->snp_variance[snp];
    } else {
      pg_set_lane(batch->loadings + 1, *lane, shard->held + snp * p + 1, k);
    }
    if (shard->rule != PG_RULE_FIXED)
      pg_set_lane(batch->sums + 1, *lane, tile_sums->by_snp + index * k, k);
  }
  pg_batch *loadings = batch->loadings;
  pg_zero(*loadings, PG_BATCH);
  if (shard->rule != PG_RULE_FIXED) apply_rule(shard, p, batch);
  for (int64_t pc = 0; pc < p; pc++)
    PG_EACH(lane)
      loadings[pc][lane] = batch->weight[lane] > 0 ? loadings[pc][lane] : 0;
  pg_add(*loadings, 1, batch->mean, PG_BATCH);
  pg_batch_add_outer(batch->moments, batch->weight, loadings, p);
  for (int64_t pc = 1; pc < p; pc++)
    PG_EACH(lane)
      batch->sums[pc][lane] = batch->weight[lane] * loadings[pc][lane];
  for (const int64_t *lane = lanes; lane < lanes + n_lanes; lane++) {
    const int64_t index = starts[*lane] + offset;
    pg_get_lane(tile_sums->by_snp + index * k, batch->sums + 1, *lane, k);
    if (shard->latest != NULL)
      pg_get_lane(shard->latest + (first_snp + index) * p, loadings, *lane, p);
  }
  return true;
}

/* A product of 16 pivots can't overflow. */
PG_INLINE double log_determinant(pg_batch *pivots, int64_t p, int64_t lane) {
  double sum = 0;
  for (int64_t first = 0; first < p; first += 16) {
    double product = 1;
    for (int64_t pc = first; pc < PG_MIN(first + 16, p); pc++)
      product *= pivots[pc][lane];
    sum += log(product);
  }
  return sum;
}

PG_INLINE void visit_runs(const pg_shard *shard, int64_t p, const pg_tile_sums *sums) {
  const int64_t pairs = pg_pairs(p);
  run_batch batch = lay_out(sums->scratch, p);
  for (int64_t first = 0; first < sums->tile->n_runs; first += PG_BATCH) {
    const int64_t n = PG_MIN(PG_BATCH, sums->tile->n_runs - first);
    double *by_run = sums->by_run + first * pairs;
    pg_batch logs = {0};
    for (int64_t lane = 0; lane < PG_BATCH && shard->rule != PG_RULE_FIXED; lane++)
      pg_set_lane(batch.matrix, lane, by_run + PG_MIN(lane, n - 1) * pairs, pairs);
    for (int64_t pc = 1; pc < p; pc++) {
      pg_copy(batch.called[pc], batch.matrix[pg_pair(pc, 0)], PG_BATCH);
      PG_EACH(lane)
        batch.matrix[pg_pair(pc, pc)][lane] += shard->noise;
    }
    if (shard->rule == PG_RULE_POSTERIOR) {
      const double floor = PG_MAX(shard->noise * 1e-3, 1e-10);
      pg_batch_invert(batch.matrix, p, floor, batch.loadings, batch.spare);
      for (int64_t lane = 0; lane < n; lane++)
        logs[lane] = log_determinant(batch.loadings, p, lane);
    }
    pg_zero(*batch.moments, pairs * PG_BATCH);
    pg_zero(batch.variance, PG_BATCH);
    for (int64_t offset = 0;
         visit_batch(shard, p, sums, sums->tile->run_starts + first, n, offset, &batch);)
      offset++;
    sums->totals[PG_TOTAL_LOG_DETERMINANT] += pg_dot(batch.variance, logs, PG_BATCH);
    pg_scaled(batch.variance, shard->noise, batch.variance, PG_BATCH);
    for (int64_t at = 0; at < pairs; at++) {
      PG_EACH(lane) {
        batch.squares[at][lane] += batch.moments[at][lane];
        batch.moments[at][lane] -= batch.variance[lane] * batch.matrix[at][lane];
        batch.expected[at][lane] += batch.moments[at][lane];
      }
    }
    for (int64_t lane = 0; lane < n; lane++)
      pg_get_lane(by_run + lane * pairs, batch.moments, lane, pairs);
  }
  for (int64_t lane = 0; lane < PG_BATCH; lane++) {
    sums->totals[PG_TOTAL_EXPLAINED] += batch.explained[lane];
    for (int64_t at = 0; at < pairs; at++) {
      sums->totals[PG_TOTAL_SQUARES + at] += batch.squares[at][lane];
      sums->totals[PG_TOTAL_SQUARES + pairs + at] += batch.expected[at][lane];
    }
  }
}

/* The usual numbers of PCs are constants, so that their short loops unroll. */
PG_INLINE void visit_body(const pg_shard *shard, const pg_tile_sums *sums) {
  pg_zero(sums->scratch, shard->sweep.n_scratch);
  if (shard->rule == PG_RULE_COVARIANCE && shard->gain > 0) {
    centre_snps(shard, sums, true);
  } else if (shard->rule == PG_RULE_COVARIANCE) {
    centre_snps(shard, sums, false);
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
  shard->gain = request[PG_ASK_GAIN];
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
  sweep->n_scratch = (int32_t)(rule == PG_RULE_COVARIANCE ? k : scratch_length(k + 1));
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
