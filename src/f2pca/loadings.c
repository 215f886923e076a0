#include "f2pca/loadings.h"

#include <math.h>

typedef struct {
  const pg_f2_axes *axes;
  double *results;
} pass;

/* Returns the rows for the loadings. */
static pg_tile_row *lay_out(pg_scratch *scratch, int32_t n_pops, int32_t n_pcs, pg_f2_tile *tile) {
  pg_take_f2_tile(scratch, n_pops, tile);
  return PG_TAKE(scratch, pg_tile_row, n_pcs);
}

PG_INLINE void store_loadings(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  const int64_t n_snps = sweeper->grouping->source->n_snps;
  const int32_t n_pops = sweeper->grouping->n_pops, n_pcs = run->axes->n_pcs;
  pg_f2_tile tile;
  pg_tile_row *loadings = lay_out(&(pg_scratch){.start = sweeper->scratch}, n_pops, n_pcs, &tile);
  while (pg_next_tile(sweeper)) {
    pg_read_f2_tile(simd, run->axes, sweeper, &tile);
    pg_weigh_rows(tile.centred, n_pops, run->axes->weights, n_pcs, loadings);
    for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
      const double scale = sqrt(tile.weight[snp] / (double)n_snps);
      for (int64_t pc = 0; pc < n_pcs; pc++)
        run->results[pc * n_snps + sweeper->first + snp] = scale * loadings[pc][snp];
    }
  }
}
PG_DISPATCH_CALL(loadings_task, store_loadings(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_f2_loadings(pg_job *job, const pg_grouping *grouping, const pg_f2_axes *axes,
                    double *loadings) {
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, grouping->n_pops, axes->n_pcs, &(pg_f2_tile){0});
  return pg_sweep_blocks(job, grouping, loadings_task, &(pass){.axes = axes, .results = loadings},
                         scratch.used);
}

PG_INLINE void count_observed(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  const int64_t n_pops = sweeper->grouping->n_pops;
  double *sums = run->results + sweeper->block * (n_pops + 1) * PG_OBSERVED_SUMS;
  pg_f2_tile tile;
  lay_out(&(pg_scratch){.start = sweeper->scratch}, (int32_t)n_pops, 0, &tile);
  while (pg_next_tile(sweeper)) {
    pg_read_f2_tile(simd, run->axes, sweeper, &tile);
    for (int64_t pop = 0; pop < n_pops; pop++) {
      double *own = sums + pop * PG_OBSERVED_SUMS;
      own[0] += (double)pg_count_bits(simd, tile.seen_bits[pop]);
      pg_add_own_diversity(&tile, tile.draws[pop], tile.noise[pop], own + 1);
    }
    double *all = sums + n_pops * PG_OBSERVED_SUMS + 1;
    for (int32_t snp = 0; snp < sweeper->n_snps; snp++)
      all[PG_OWN_EXPECTED] += tile.weight[snp] * tile.diversity[snp];
  }
}
PG_DISPATCH_CALL(observed_task, count_observed(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_count_observed(pg_job *job, const pg_grouping *grouping, const pg_f2_axes *axes,
                       double *sums) {
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, grouping->n_pops, 0, &(pg_f2_tile){0});
  return pg_sweep_blocks(job, grouping, observed_task, &(pass){.axes = axes, .results = sums},
                         scratch.used);
}
