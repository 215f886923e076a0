#include "pca/f2_loadings.h"

#include <math.h>

typedef struct {
  const pg_f2_axes *axes;
  const int32_t *min_counts;
  double *results;
} pass;

/* Returns the rows for the loadings. */
static pg_tile_row *lay_out(pg_scratch *scratch, int32_t n_pops, int32_t n_pcs, pg_f2_tile *tile) {
  pg_take_f2_tile(scratch, n_pops, tile);
  return PG_TAKE(scratch, pg_tile_row, n_pcs);
}

PG_INLINE void store_loadings(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  const int64_t n_snps = sweeper->panel->source->n_snps;
  const int32_t n_pops = sweeper->panel->n_pops, n_pcs = run->axes->n_pcs;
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

bool pg_f2_loadings(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *loadings) {
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, panel->n_pops, axes->n_pcs, &(pg_f2_tile){0});
  return pg_sweep_blocks(job, panel, loadings_task, &(pass){.axes = axes, .results = loadings},
                         scratch.used);
}

PG_INLINE void count_observed(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  double *n_snps = run->results + (int64_t)sweeper->block * sweeper->panel->n_pops;
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < sweeper->panel->n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      const uint64_t seen = pg_at_least(simd, counts.count, run->min_counts[pop]);
      n_snps[pop] += (double)pg_count_bits(simd, seen);
    }
  }
}
PG_DISPATCH_CALL(observed_task, count_observed(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_count_observed(pg_job *job, const pg_panel *panel, const int32_t *min_counts,
                       double *n_snps) {
  return pg_sweep_blocks(job, panel, observed_task,
                         &(pass){.min_counts = min_counts, .results = n_snps}, 0);
}
