/* A missing frequency counts as the SNP's mean, and the population's others are scaled up to make
 * good its absence. */
#include "pca/f2_loadings.h"

#include <math.h>
#include <string.h>

typedef double tile_row[PG_TILE];

/* The fitted populations at a tile of SNPs. The rows from `shared` to `spread` are adjacent. */
typedef struct {
  int32_t n_pops, n_terms;
  tile_row *centred, *loadings;
  tile_row *shared; /* the sampling noise that a population shares with the mean */
  tile_row *noise;  /* in its square */
  tile_row *overlaps, *spread;
  double *term_sums; /* of each of those n_terms rows, over a newcomer's SNPs */
  /* Populations tend to lack the same SNPs, so pairs are seen more often than their shares imply.
   * This factor on products of two populations undoes that. It is 1 where none is missing. */
  tile_row pair_gain;
  tile_row n_seen, mean, mean_noise, weight;
} fitted_tile;

typedef struct {
  const pg_f2_axes *axes;
  const pg_newcomers *newcomers;
  const int32_t *min_counts;
  double *results;
} pass;

static int32_t n_terms(int32_t n_pops, int32_t n_pcs) {
  return 2 * n_pops + n_pcs * (n_pcs + 1) / 2 + 1;
}

int32_t pg_n_moments(int32_t n_fitted, int32_t n_pcs) {
  return n_terms(n_fitted, n_pcs) + 2;
}

/* Loadings alone need neither the overlaps, which grow with the square of the PCs, nor the rest. */
static int64_t loading_bytes(int64_t n_pops, int64_t n_pcs) {
  return (3 * n_pops + n_pcs) * (int64_t)sizeof(tile_row);
}

static fitted_tile lay_out(void *scratch, int32_t n_pops, int32_t n_pcs) {
  fitted_tile tile = {.n_pops = n_pops, .centred = scratch};
  tile.loadings = tile.centred + n_pops;
  tile.shared = tile.loadings + n_pcs;
  tile.noise = tile.shared + n_pops;
  tile.overlaps = tile.noise + n_pops;
  return tile;
}

PG_INLINE double sampling_variance(double p, double n) {
  return p * (1 - p) / (n - 1 + (n < 2 ? 2 : 0));
}

PG_INLINE double gain_of(const pg_f2_axes *axes, int32_t pop) {
  return axes->observed[pop] > 0 ? 1 / axes->observed[pop] : 0;
}

PG_INLINE double dot(const double *a, const double *b) {
  double sum = 0;
  PG_OMP(simd reduction(+ : sum))
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    sum += a[snp] * b[snp];
  return sum;
}

/* Leaves frequencies in `centred`, their variances in `shared`, 1 or 0 for seen in `noise`,
 * and the sum of the gains of those seen in `pair_gain`. */
PG_INLINE void read_frequencies(pg_simd simd, const pg_f2_axes *axes, const pg_sweeper *sweeper,
                                fitted_tile *tile) {
  const double corrected = axes->corrected;
  double *restrict total = tile->mean, *restrict n_seen = tile->n_seen;
  memset(total, 0, sizeof(tile_row));
  memset(n_seen, 0, sizeof(tile_row));
  memset(tile->pair_gain, 0, sizeof(tile_row));
  for (int32_t pop = 0; pop < tile->n_pops; pop++) {
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, pop, &counts);
    const double min_count = axes->min_counts[pop], gain = gain_of(axes, pop);
    double *restrict frequency = tile->centred[pop], *restrict variance = tile->shared[pop];
    double *restrict seen = tile->noise[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      frequency[snp] = counts.frequency[snp];
      variance[snp] = corrected * sampling_variance(frequency[snp], counts.count[snp]);
      seen[snp] = counts.count[snp] < min_count ? 0 : 1;
      total[snp] += seen[snp] * frequency[snp];
      n_seen[snp] += seen[snp];
      tile->pair_gain[snp] += seen[snp] * gain;
    }
  }
}

PG_INLINE void centre_tile(pg_simd simd, const pg_f2_axes *axes, const pg_sweeper *sweeper,
                           fitted_tile *tile) {
  read_frequencies(simd, axes, sweeper, tile);
  tile_row per_pop;
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = axes->outgroup < 0 ? 0 : tile->centred[axes->outgroup][snp];
    tile->weight[snp] = (tile->n_seen[snp] > 1) / (p > 0 && p < 1 ? p * (1 - p) : 1);
    per_pop[snp] = 1 / PG_MAX(tile->n_seen[snp], 1);
    tile->pair_gain[snp] =
        (tile->n_pops - 1) / PG_MAX(tile->pair_gain[snp] * (1 - per_pop[snp]), 1e-9);
    tile->mean[snp] *= per_pop[snp];
    tile->mean_noise[snp] = 0;
  }
  for (int32_t pop = 0; pop < tile->n_pops; pop++) {
    const double observed = axes->observed[pop], gain = gain_of(axes, pop);
    double *restrict centred = tile->centred[pop], *restrict shared = tile->shared[pop];
    double *restrict noise = tile->noise[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      const double scale = noise[snp] * gain, variance = shared[snp] * scale;
      centred[snp] = (centred[snp] - tile->mean[snp]) * scale;
      noise[snp] = variance + centred[snp] * centred[snp] * (tile->pair_gain[snp] - observed);
      shared[snp] = variance * per_pop[snp];
      tile->mean_noise[snp] += shared[snp];
    }
  }
}

PG_INLINE void find_loadings(const pg_f2_axes *axes, const fitted_tile *tile) {
  const double *weight = axes->weights;
  for (int32_t pc = 0; pc < axes->n_pcs; pc++) {
    double *restrict loading = tile->loadings[pc];
    memset(loading, 0, sizeof(tile_row));
    for (int32_t pop = 0; pop < tile->n_pops; pop++, weight++) {
      const double *centred = tile->centred[pop], factor = *weight;
      PG_OMP(simd)
      for (int32_t snp = 0; snp < PG_TILE; snp++)
        loading[snp] += factor * centred[snp];
    }
  }
}

PG_INLINE void find_products(int32_t n_pcs, const fitted_tile *tile) {
  tile_row *overlap = tile->overlaps;
  for (int32_t second = 0; second < n_pcs; second++) {
    for (int32_t first = 0; first <= second; first++, overlap++) {
      PG_OMP(simd)
      for (int32_t snp = 0; snp < PG_TILE; snp++)
        (*overlap)[snp] =
            tile->pair_gain[snp] * tile->loadings[first][snp] * tile->loadings[second][snp];
    }
  }
  tile_row sums = {0}, squares = {0};
  for (int32_t pop = 0; pop < tile->n_pops; pop++) {
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      sums[snp] += tile->centred[pop][snp];
      squares[snp] += tile->centred[pop][snp] * tile->centred[pop][snp];
    }
  }
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    (*tile->spread)[snp] =
        tile->pair_gain[snp] * (squares[snp] - sums[snp] * sums[snp] / tile->n_pops);
}

/* `summed` has the weights behind the tile's term_sums: newcomers with the same SNPs share them. */
PG_INLINE void add_newcomer(const pass *run, const pg_sweeper *sweeper, const fitted_tile *tile,
                            int64_t pop, double *summed, double *restrict sums) {
  const int64_t start = pop * sweeper->panel->source->n_snps + sweeper->first;
  const double *frequencies = run->newcomers->frequencies + start;
  const double *counts = run->newcomers->counts + start;
  const int32_t *swapped = run->newcomers->swapped + sweeper->first;
  const double corrected = run->axes->corrected, per_pop = 1.0 / tile->n_pops;
  tile_row weights = {0}, weighted = {0};
  double square = 0, n_snps = 0;
  PG_OMP(simd reduction(+ : square, n_snps))
  for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
    const double n = counts[snp], given = frequencies[snp], weight = tile->weight[snp];
    const double p = n > 0 ? given : 0, centred = p + swapped[snp] * (1 - 2 * p) - tile->mean[snp];
    const double noise = corrected * sampling_variance(p, n) + tile->mean_noise[snp] * per_pop;
    weights[snp] = n > 0 ? weight : 0;
    weighted[snp] = weights[snp] * centred;
    square += weights[snp] * (centred * centred - noise);
    n_snps += weights[snp] > 0 ? 1 : 0;
  }
  if (pop == 0 || memcmp((char *)weights, (char *)summed, sizeof weights) != 0) {
    memcpy(summed, weights, sizeof weights);
    for (int32_t term = 0; term < tile->n_terms; term++)
      tile->term_sums[term] = dot(tile->shared[term], weights);
  }
  const double *in_fit = run->newcomers->in_fit + pop * tile->n_pops;
  for (int32_t fitted = 0; fitted < tile->n_pops; fitted++) {
    /* Calls that are in both share their noise, and are never missing from the fitted one. */
    const double gain = 1 - in_fit[fitted] * (1 - run->axes->observed[fitted]);
    double common_noise = 0;
    for (int32_t snp = 0; in_fit[fitted] > 0 && snp < PG_TILE; snp++)
      common_noise += in_fit[fitted] * weights[snp] * tile->shared[fitted][snp] * tile->n_seen[snp];
    sums[fitted] += gain * (dot(tile->centred[fitted], weighted) - common_noise);
    square += 2 * gain * common_noise * per_pop;
  }
  for (int32_t term = 0; term < tile->n_terms; term++)
    sums[term] += tile->term_sums[term];
  sums[tile->n_terms] += square;
  sums[tile->n_terms + 1] += n_snps;
}

PG_INLINE void sum_moments(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  const int32_t n_pops = sweeper->panel->n_pops, n_pcs = run->axes->n_pcs;
  const int64_t n_new = run->newcomers->n_pops, n_moments = pg_n_moments(n_pops, n_pcs);
  fitted_tile tile = lay_out(sweeper->scratch, n_pops, n_pcs);
  tile.n_terms = n_terms(n_pops, n_pcs);
  tile.spread = tile.shared + tile.n_terms - 1;
  tile.term_sums = tile.spread[1];
  double *sums = run->results + sweeper->block * n_new * n_moments;
  while (pg_next_tile(sweeper)) {
    centre_tile(simd, run->axes, sweeper, &tile);
    find_loadings(run->axes, &tile);
    find_products(n_pcs, &tile);
    tile_row summed;
    for (int64_t pop = 0; pop < n_new; pop++)
      add_newcomer(run, sweeper, &tile, pop, summed, sums + pop * n_moments);
  }
}
PG_DISPATCH_CALL(moments_task, sum_moments(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_f2_moments(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes,
                   const pg_newcomers *newcomers, double *sums) {
  const int64_t term_bytes = n_terms(panel->n_pops, axes->n_pcs) * (int64_t)sizeof(tile_row);
  return pg_sweep_blocks(job, panel, moments_task,
                         &(pass){.axes = axes, .newcomers = newcomers, .results = sums},
                         loading_bytes(panel->n_pops, axes->n_pcs) + 2 * term_bytes);
}

PG_INLINE void store_loadings(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  const int64_t n_snps = sweeper->panel->source->n_snps;
  fitted_tile tile = lay_out(sweeper->scratch, sweeper->panel->n_pops, run->axes->n_pcs);
  while (pg_next_tile(sweeper)) {
    centre_tile(simd, run->axes, sweeper, &tile);
    find_loadings(run->axes, &tile);
    for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
      const double scale = sqrt(tile.weight[snp] / (double)n_snps);
      for (int64_t pc = 0; pc < run->axes->n_pcs; pc++)
        run->results[pc * n_snps + sweeper->first + snp] = scale * tile.loadings[pc][snp];
    }
  }
}
PG_DISPATCH_CALL(loadings_task, store_loadings(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_f2_loadings(pg_job *job, const pg_panel *panel, const pg_f2_axes *axes, double *loadings) {
  return pg_sweep_blocks(job, panel, loadings_task, &(pass){.axes = axes, .results = loadings},
                         loading_bytes(panel->n_pops, axes->n_pcs));
}

PG_INLINE void count_observed(pg_simd simd, const pass *run, pg_sweeper *sweeper) {
  double *n_snps = run->results + (int64_t)sweeper->block * sweeper->panel->n_pops;
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < sweeper->panel->n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      int32_t n_seen = 0;
      for (int32_t snp = 0; snp < PG_TILE; snp++)
        n_seen += counts.count[snp] >= run->min_counts[pop];
      n_snps[pop] += n_seen;
    }
  }
}
PG_DISPATCH_CALL(observed_task, count_observed(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_count_observed(pg_job *job, const pg_panel *panel, const int32_t *min_counts,
                       double *n_snps) {
  return pg_sweep_blocks(job, panel, observed_task,
                         &(pass){.min_counts = min_counts, .results = n_snps}, 1);
}
