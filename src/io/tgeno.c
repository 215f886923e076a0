#include "io/tgeno.h"

#include "io/bit_tile.h"
#include "io/byte_buffer.h"

enum { TILE_BYTES = sizeof(pg_lanes), TILE_SNPS = 4 * TILE_BYTES };

/* The window costs a call for each sample, and a call as much as copying 2 kB. So it doubles while
 * the SNPs follow one another, and is short again after a jump. It starts at a multiple of
 * the shortest read, within which SNPs may come in any order at no cost. */
enum { SHORTEST_READ = 1 << 10, LONGEST_READ = 1 << 14, MAX_WINDOW_BYTES = 1 << 26 };

/* An odd number of tiles, so that the samples' stretches fall in different cache sets. */
PG_INLINE int64_t stride_for(int64_t read_bytes) {
  return (PG_CEIL_DIV(read_bytes, TILE_BYTES) | 1) * TILE_BYTES;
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
  const int64_t affordable = PG_MIN(LONGEST_READ, MAX_WINDOW_BYTES / (n_rows + 1));
  tgeno->shortest_read = PG_MIN(SHORTEST_READ, PG_MAX(1, affordable / TILE_BYTES) * TILE_BYTES);
  tgeno->longest_read = PG_MAX(1, affordable / tgeno->shortest_read) * tgeno->shortest_read;
  const int64_t stride = stride_for(PG_MIN(tgeno->longest_read, pg_record_bytes(file->store)));
  tgeno->window = PG_NEW(job, uint8_t, n_rows * stride);
  tgeno->records = PG_NEW(job, uint64_t, (int64_t)TILE_SNPS * tgeno->words + PG_LANES);
  return !pg_failed(job);
}

static bool fill_window(pg_tgeno *tgeno, int64_t byte) {
  const pg_store *store = tgeno->file->store;
  const int64_t last_read = tgeno->window_end - tgeno->window_start;
  byte -= byte % tgeno->shortest_read;
  const int64_t wanted =
      PG_MAX(tgeno->shortest_read, byte == tgeno->window_end ? 2 * last_read : 0);
  const int64_t n_bytes =
      PG_MIN(PG_MIN(wanted, tgeno->longest_read), pg_record_bytes(store) - byte);
  tgeno->window_start = byte;
  tgeno->window_end = byte + n_bytes;
  for (int32_t i = 0; i < tgeno->n_samples; i++) {
    const int64_t start = store->offset + tgeno->samples[i] * store->stride + byte;
    if (!pg_store_read(tgeno->file, start, n_bytes, tgeno->window + i * stride_for(n_bytes)))
      return false;
  }
  return true;
}

/* The first of a byte's four cells is its highest, for samples and for SNPs: hence each `^ 3`. */
PG_INLINE void transpose_body(const pg_tgeno *tgeno) {
  const int64_t stride = stride_for(tgeno->window_end - tgeno->window_start), words = tgeno->words;
  const uint8_t *bytes = tgeno->window + tgeno->tile_start - tgeno->window_start;
  for (int64_t word = 0; word < words; word++) {
    pg_lanes tile[32];
    /* The processor foresees no stride this long. */
    const int64_t ahead = PG_MIN(2, words - 1 - word) * 32 * stride;
    for (int32_t sample = 0; sample < 32; sample++) {
      const uint8_t *row = bytes + (32 * word + sample) * stride;
      __builtin_prefetch(row + ahead);
      pg_load_lanes(&tile[sample ^ 3], row);
    }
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
