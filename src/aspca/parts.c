#include "aspca/parts.h"

/* Since (allele - m)^2 = allele (1 - 2 m) + m^2, a last PC with loadings 1 - 2 m gives the squares.
 */
typedef struct {
  const pg_parts *parts;
  const pg_shard *shard;
  int32_t part;
} recorder;

static void record_part(void *context, int32_t end) {
  recorder *self = context;
  const pg_parts *parts = self->parts;
  const pg_sweep *sweep = &self->shard->sweep;
  if (end < parts->ends[self->part]) return;
  const int64_t k = parts->k, n = parts->n_sampled, part = self->part++;
  for (int64_t i = 0; i < n; i++) {
    const double *alleles = sweep->allele_sums + (int64_t)parts->rows[i] * sweep->allele_width;
    const double *calls = sweep->call_sums + (int64_t)parts->rows[i] * sweep->call_width;
    parts->squares[part * n + i] = alleles[k] + calls[0];
    for (int64_t pc = 0; pc < k; pc++) {
      const double *products = calls + pg_pairs(pc + 1);
      const int64_t at = (pc * parts->n_parts + part) * n + i;
      parts->information[at] = products[pc + 1];
      parts->residuals[at] = alleles[pc] - products[0];
      for (int64_t earlier = 0; earlier <= pc; earlier++)
        parts->residuals[at] -= products[earlier + 1] * parts->scores[earlier * n + i];
    }
  }
  pg_zero(sweep->allele_sums, (int64_t)self->shard->n_rows * sweep->allele_width);
  pg_zero(sweep->call_sums, (int64_t)self->shard->n_rows * sweep->call_width);
}

bool pg_sum_parts(pg_job *job, pg_shard *shard, const pg_parts *parts) {
  const int64_t k = parts->k, n_snps = shard->n_snps;
  double *held = PG_NEW(job, double, (n_snps * (k + 2))), *means = PG_NEW(job, double, n_snps);
  double *answer = PG_NEW(job, double, pg_answer_length(PG_RULE_FIXED, shard->n_rows, k + 1));
  if (pg_failed(job)) return false;
  for (int64_t snp = 0; snp < n_snps; snp++) {
    pg_copy(held + snp * (k + 2), parts->loadings + snp * (k + 1), k + 1);
    means[snp] = parts->loadings[snp * (k + 1)];
    held[snp * (k + 2) + k + 1] = 1 - 2 * means[snp];
  }
  /* A copy shares the tiles, and leaves the shard's own loadings as they are. */
  pg_shard fixed = *shard;
  recorder self = {parts, &fixed, 0};
  fixed.held = held;
  fixed.snp_mean = means;
  fixed.latest = NULL;
  fixed.sweep = (pg_sweep){.after_tile = record_part, .tile_context = &self};
  const double request[PG_ASK_SCORES] = {[PG_ASK_RULE] = PG_RULE_FIXED, [PG_ASK_K] = (double)k + 1};
  return pg_shard_answer(&fixed, request, answer);
}
