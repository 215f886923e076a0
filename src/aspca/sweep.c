#include "aspca/sweep.h"

#include <string.h>

#include "base/simd.h"
#include "base/small.h"

/* Between checks for an interrupt, each thread takes about this many genotypes times columns. */
static const int64_t WORK_PER_ROUND = (int64_t)1 << 34;

typedef struct {
  pg_tiler *tiler;
  float *product_scratch;
  pg_tile_sums sums;
  double *lane_sums, *by_hidden_lane, *all_runs;
} worker;

struct pg_tiling {
  pg_job *job;
  const pg_rows *rows;
  int32_t n_lanes, n_tiles, n_workers, n_roomed;
  int32_t *starts, *lane_rows;
  const pg_tile **kept;
  uint32_t *room; /* for the alleles of the first n_roomed tiles */
  int64_t room_words, mask_budget;
  worker *workers;
  double *lane_values, *all_rows, *all_runs;
};

static int32_t cut_tiles(const int32_t *breaks, int32_t n_breaks, int32_t *starts) {
  int32_t n_tiles = 0;
  for (int32_t i = 0, snp = 0; i < n_breaks; i++) {
    for (; snp < breaks[i]; snp += PG_MIN(PG_TILE_SNPS, breaks[i] - snp))
      starts[n_tiles++] = snp;
    starts[n_tiles] = snp;
  }
  return n_tiles;
}

pg_tiling *pg_tiling_open(pg_job *job, const pg_source *source, const pg_rows *rows,
                          const int32_t *breaks, int32_t n_breaks, double budget) {
  pg_tiling *tiling = PG_NEW(job, pg_tiling, 1);
  int32_t *starts = PG_NEW(job, int32_t, (int64_t)source->n_snps / PG_TILE_SNPS + n_breaks + 1);
  if (tiling == NULL || starts == NULL) return NULL;
  const int32_t n_tiles = cut_tiles(breaks, n_breaks, starts), n_lanes = pg_allele_lanes(rows);
  const int64_t room_words = 2 * pg_bits_words(PG_TILE_SNPS, n_lanes);
  /* A tile's mask is at most as large as its alleles, and mostly far smaller. */
  const double tile_bytes = (double)room_words * sizeof(uint32_t);
  const int32_t n_roomed = (int32_t)PG_MIN(n_tiles, 0.8 * budget / tile_bytes);
  *tiling = (pg_tiling){
      .job = job,
      .rows = rows,
      .n_lanes = n_lanes,
      .n_tiles = n_tiles,
      .n_workers = pg_threads(job, n_tiles),
      .n_roomed = n_roomed,
      .starts = starts,
      .lane_rows = PG_NEW(job, int32_t, n_lanes),
      .kept = PG_NEW(job, const pg_tile *, n_tiles),
      .room = PG_NEW(job, uint32_t, n_roomed * room_words),
      .room_words = room_words,
      .mask_budget = (int64_t)PG_MIN(budget - n_roomed * tile_bytes, 1e18),
      .workers = PG_NEW(job, worker, pg_threads(job, n_tiles)),
  };
  if (pg_failed(job)) return NULL;
  for (int32_t row = 0, second = rows->n_rows; row < rows->n_rows; row++) {
    tiling->lane_rows[row] = row;
    if (rows->ploidy[row] == 2) tiling->lane_rows[second++] = row;
  }
  for (worker *each = tiling->workers; each < tiling->workers + tiling->n_workers; each++) {
    each->tiler = pg_tiler_open(job, source, rows);
    each->product_scratch = PG_NEW(job, float, PG_PRODUCT_SCRATCH);
  }
  return pg_failed(job) ? NULL : tiling;
}

static const pg_tile *tile_at(pg_tiling *tiling, const worker *self, int32_t index) {
  if (tiling->kept[index] != NULL) return tiling->kept[index];
  const bool keep =
      index < tiling->n_roomed && __atomic_load_n(&tiling->mask_budget, __ATOMIC_RELAXED) > 0;
  const int32_t first = tiling->starts[index];
  const pg_tile *tile = pg_tiler_load(self->tiler, first, tiling->starts[index + 1] - first,
                                      keep ? tiling->room + index * tiling->room_words : NULL);
  if (tile == NULL || !keep) return tile;
  __atomic_fetch_sub(&tiling->mask_budget, pg_tile_mask_bytes(tile), __ATOMIC_RELAXED);
  tiling->kept[index] = pg_tile_keep(tiling->job, tile);
  return tiling->kept[index];
}

/* Buffers last from sweep to sweep, because fresh pages are slow. */
static void reserve(pg_job *job, double **buffer, int64_t count) {
  *buffer = pg_reserve(job, *buffer, count, sizeof(double));
}

double pg_sweep_bytes(const pg_job *job, const pg_source *source, int64_t allele_width,
                      int64_t call_width) {
  const int64_t sums = ((int64_t)source->n_slots + PG_TILE_SNPS) * (allele_width + call_width);
  return job->threads * (pg_tiler_bytes(source) + (double)sums * sizeof(double));
}

static bool prepare(pg_tiling *tiling, const pg_sweep *sweep) {
  pg_job *job = tiling->job;
  const int64_t alleles = sweep->allele_width, calls = sweep->call_width, lanes = tiling->n_lanes;
  for (worker *each = tiling->workers; each < tiling->workers + tiling->n_workers; each++) {
    reserve(job, &each->sums.by_snp, PG_TILE_SNPS * alleles);
    reserve(job, &each->sums.by_run, (PG_TILE_SNPS + 1) * calls);
    reserve(job, &each->sums.totals, sweep->n_totals);
    reserve(job, &each->sums.scratch, sweep->n_scratch);
    reserve(job, &each->lane_sums, lanes * alleles);
    reserve(job, &each->by_hidden_lane, lanes * calls);
    reserve(job, &each->all_runs, calls);
  }
  reserve(job, &tiling->lane_values, lanes * alleles);
  reserve(job, &tiling->all_rows, calls);
  reserve(job, &tiling->all_runs, calls);
  if (pg_failed(job)) return false;
  pg_zero(tiling->all_rows, calls);
  pg_zero(tiling->all_runs, calls);
  for (int64_t lane = 0; lane < lanes && sweep->allele_values != NULL; lane++) {
    const int64_t row = tiling->lane_rows[lane];
    pg_copy(tiling->lane_values + lane * alleles, sweep->allele_values + row * alleles, alleles);
    pg_add(tiling->all_rows, 1, sweep->call_values + row * calls, calls);
  }
  return true;
}

/* M'q, as the sum over all rows less those hidden. Over gaps it changes only at their ends. */
PG_INLINE void sum_over_rows(const pg_tiling *tiling, const pg_sweep *sweep, const worker *self) {
  const pg_tile *tile = self->sums.tile;
  const int64_t width = sweep->call_width;
  double *by_run = self->sums.by_run;
  for (int64_t lane = 0; lane < tile->n_hidden && tile->is_dense; lane++) {
    const pg_hidden_lane hidden = tile->hidden_lanes[lane];
    pg_scaled(self->by_hidden_lane + lane * width, -hidden.copies,
              sweep->call_values + hidden.row * width, width);
  }
  pg_copy(by_run, tiling->all_rows, width);
  pg_zero(by_run + width, tile->n_runs * width);
  for (const pg_gap *gap = tile->gaps; gap < tile->gaps + tile->n_gaps; gap++) {
    const pg_hidden_lane hidden = tile->hidden_lanes[gap->lane];
    const double *values = sweep->call_values + hidden.row * width, copies = hidden.copies;
    double *from = by_run + gap->from * width, *to = by_run + gap->to * width;
    PG_OMP(simd)
    for (int64_t i = 0; i < width; i++) {
      from[i] -= copies * values[i];
      to[i] += copies * values[i];
    }
  }
  for (int64_t run = 1; run < tile->n_runs; run++)
    pg_add(by_run + run * width, 1, by_run + (run - 1) * width, width);
  if (tile->is_dense) {
    pg_bit_product(tiling->job->simd, &tile->hidden.to_snps, self->by_hidden_lane,
                   sweep->call_width, by_run, self->product_scratch);
  }
}

/* What M t lacks in each hidden lane. Over a gap it is a difference of two suffix sums. */
PG_INLINE void sum_over_runs(const pg_tiling *tiling, const pg_sweep *sweep, const worker *self) {
  const pg_tile *tile = self->sums.tile;
  const int64_t width = sweep->call_width;
  double *by_run = self->sums.by_run;
  pg_zero(self->by_hidden_lane, tile->n_hidden * width);
  if (tile->is_dense) {
    pg_bit_product(tiling->job->simd, &tile->hidden.to_lanes, by_run, sweep->call_width,
                   self->by_hidden_lane, self->product_scratch);
  }
  pg_zero(by_run + tile->n_runs * width, width);
  for (int64_t run = tile->n_runs - 1; run >= 0; run--)
    pg_add(by_run + run * width, 1, by_run + (run + 1) * width, width);
  pg_copy(self->all_runs, by_run, width);
  for (const pg_gap *gap = tile->gaps; gap < tile->gaps + tile->n_gaps; gap++) {
    double *lacking = self->by_hidden_lane + gap->lane * width;
    const double *from = by_run + gap->from * width, *to = by_run + gap->to * width;
    PG_OMP(simd)
    for (int64_t i = 0; i < width; i++)
      lacking[i] += from[i] - to[i];
  }
}

PG_INLINE void sweep_tile_body(const pg_tiling *tiling, const pg_sweep *sweep, const worker *self) {
  const pg_simd simd = tiling->job->simd;
  const pg_tile *tile = self->sums.tile;
  const int32_t width = sweep->allele_width;
  if (sweep->allele_values != NULL) {
    pg_zero(self->sums.by_snp, (int64_t)tile->n_snps * width);
    pg_bit_product(simd, &tile->alleles.to_snps, tiling->lane_values, width, self->sums.by_snp,
                   self->product_scratch);
    sum_over_rows(tiling, sweep, self);
  }
  pg_zero(self->sums.totals, sweep->n_totals);
  sweep->visit_snps(sweep->context, &self->sums);
  pg_zero(self->lane_sums, (int64_t)tiling->n_lanes * width);
  pg_bit_product(simd, &tile->alleles.to_lanes, self->sums.by_snp, width, self->lane_sums,
                 self->product_scratch);
  sum_over_runs(tiling, sweep, self);
}

PG_DISPATCH(sweep_tile, (tiling, sweep, self), const pg_tiling *tiling, const pg_sweep *sweep,
            const worker *self)

/* Until this, call_sums holds only what the rows lack. */
static void complete_call_sums(const pg_tiling *tiling, const pg_sweep *sweep) {
  const int64_t width = sweep->call_width;
  for (int64_t row = 0; row < tiling->rows->n_rows; row++)
    pg_add(sweep->call_sums + row * width, tiling->rows->ploidy[row], tiling->all_runs, width);
  pg_zero(tiling->all_runs, width);
}

static void add_tile(const pg_tiling *tiling, const pg_sweep *sweep, const worker *self) {
  const pg_tile *tile = self->sums.tile;
  const int64_t alleles = sweep->allele_width, calls = sweep->call_width;
  for (int64_t lane = 0; lane < tiling->n_lanes; lane++)
    pg_add(sweep->allele_sums + tiling->lane_rows[lane] * alleles, 1,
           self->lane_sums + lane * alleles, alleles);
  for (int64_t lane = 0; lane < tile->n_hidden; lane++) {
    const pg_hidden_lane hidden = tile->hidden_lanes[lane];
    pg_add(sweep->call_sums + hidden.row * calls, -hidden.copies,
           self->by_hidden_lane + lane * calls, calls);
  }
  pg_add(tiling->all_runs, 1, self->all_runs, calls);
  pg_add(sweep->totals, 1, self->sums.totals, sweep->n_totals);
  if (sweep->after_tile != NULL) {
    complete_call_sums(tiling, sweep);
    sweep->after_tile(sweep->tile_context, tile->first_snp + tile->n_snps);
  }
}

bool pg_run_sweep(pg_tiling *tiling, const pg_sweep *sweep) {
  pg_job *job = tiling->job;
  if (!prepare(tiling, sweep)) return false;
  const int64_t per_thread =
      WORK_PER_ROUND / PG_TILE_SNPS / (tiling->n_lanes + 1024) / (sweep->call_width + 16) + 1;
  const int32_t round = (int32_t)per_thread * tiling->n_workers;
  for (int32_t first = 0; first < tiling->n_tiles && !pg_failed(job); first += round) {
    const int32_t end = PG_MIN(first + round, tiling->n_tiles);
    pg_progress(job, sweep->progress_from +
                         (sweep->progress_to - sweep->progress_from) * first / tiling->n_tiles);
    PG_OMP(parallel for ordered schedule(static, 1) num_threads(tiling->n_workers))
    for (int32_t index = first; index < end; index++) {
      worker *self = &tiling->workers[pg_thread_id()];
      self->sums.tile = tile_at(tiling, self, index);
      if (self->sums.tile != NULL) sweep_tile(job->simd, tiling, sweep, self);
      PG_OMP(ordered)
      if (self->sums.tile != NULL) add_tile(tiling, sweep, self);
    }
  }
  complete_call_sums(tiling, sweep);
  return !pg_failed(job);
}
