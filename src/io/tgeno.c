#include "io/tgeno.h"

#include "io/bit_tile.h"
#include "io/byte_buffer.h"

enum { TILE_BYTES = sizeof(pg_lanes), TILE_SNPS = 4 * TILE_BYTES };

/* Reads of a page hide the cost of the call; they shrink where the window would grow too large. */
enum { READ_BYTES = 1 << 12, MAX_WINDOW_BYTES = 1 << 25 };

/* One tile more than is read, so that the samples' stretches fall in different cache sets. */
PG_INLINE int64_t window_stride(const pg_tgeno *tgeno) {
  return tgeno->window_bytes + TILE_BYTES;
}

bool pg_tgeno_start(pg_tgeno *tgeno, const pg_store_file *file, int32_t n_slots) {
  pg_job *job = file->job;
  pg_free(job, tgeno->samples);
  pg_free(job, tgeno->slots);
  pg_free(job, tgeno->window);
  pg_free(job, tgeno->records);
  *tgeno = (pg_tgeno){.file = file,
                      .samples = PG_NEW(job, int32_t, n_slots),
                      .slots = PG_NEW(job, int32_t, n_slots),
                      .tile_start = -1};
  if (pg_failed(job)) return false;
  const int32_t *slots = file->store->slots;
  for (int32_t slot = 0; slot < n_slots; slot++) {
    if (slot == 0 || slots[slot] / 2 != slots[slot - 1] / 2)
      tgeno->samples[tgeno->n_samples++] = slots[slot] / 2;
    tgeno->slots[slot] = 2 * (tgeno->n_samples - 1) + slots[slot] % 2;
  }
  tgeno->words = PG_CEIL_DIV(tgeno->n_samples, 32);
  const int64_t n_rows = 32 * (int64_t)tgeno->words;
  const int64_t affordable = PG_MIN(READ_BYTES, MAX_WINDOW_BYTES / (n_rows + 1));
  tgeno->window_bytes = PG_MAX(1, affordable / TILE_BYTES) * TILE_BYTES;
  tgeno->window = PG_NEW(job, uint8_t, n_rows * window_stride(tgeno));
  tgeno->records = PG_NEW(job, uint64_t, (int64_t)TILE_SNPS * tgeno->words + PG_LANES);
  return !pg_failed(job);
}

static bool fill_window(pg_tgeno *tgeno, int64_t byte) {
  const pg_store *store = tgeno->file->store;
  tgeno->window_start = byte - byte % tgeno->window_bytes;
  tgeno->window_end = PG_MIN(tgeno->window_start + tgeno->window_bytes, pg_record_bytes(store));
  for (int32_t i = 0; i < tgeno->n_samples; i++) {
    const int64_t start = store->offset + tgeno->samples[i] * store->stride + tgeno->window_start;
    if (!pg_store_read(tgeno->file, start, tgeno->window_end - tgeno->window_start,
                       tgeno->window + i * window_stride(tgeno)))
      return false;
  }
  return true;
}

/* The first of a byte's four cells is its highest, for samples and for SNPs: hence each `^ 3`. */
PG_INLINE void transpose_body(const pg_tgeno *tgeno) {
  const int64_t stride = window_stride(tgeno), words = tgeno->words;
  const uint8_t *bytes = tgeno->window + tgeno->tile_start - tgeno->window_start;
  for (int64_t word = 0; word < words; word++) {
    pg_lanes tile[32];
    for (int32_t sample = 0; sample < 32; sample++)
      pg_load_lanes(&tile[sample ^ 3], bytes + (32 * word + sample) * stride);
    pg_transpose_tile(tile, 2);
    uint64_t *to = tgeno->records + word;
    for (int32_t lane = 0; lane < PG_LANES; lane++) {
#pragma GCC unroll 32
      for (int32_t snp = 0; snp < 32; snp++, to += words)
        pg_store_u64((uint8_t *)to, ((const uint64_t *)tile)[(snp ^ 3) * PG_LANES + lane]);
    }
  }
}
PG_DISPATCH(transpose, (tgeno), const pg_tgeno *tgeno)

const uint8_t *pg_tgeno_record(pg_tgeno *tgeno, int32_t snp) {
  const int64_t byte = (int64_t)(snp / TILE_SNPS) * TILE_BYTES;
  if (byte != tgeno->tile_start) {
    if ((byte < tgeno->window_start || byte >= tgeno->window_end) && !fill_window(tgeno, byte))
      return NULL;
    tgeno->tile_start = byte;
    transpose(tgeno->file->job->simd, tgeno);
  }
  return (const uint8_t *)(tgeno->records + (int64_t)(snp % TILE_SNPS) * tgeno->words);
}
