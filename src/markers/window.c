#include "markers/window.h"

#include <string.h>

#include "kernels/transpose.h"

struct pg_window_reader {
  const pg_windows *windows;
  pg_simd simd;
  pg_cursor *cursor;
  int32_t words;
  uint64_t *by_place;
  uint32_t *by_slot;
  pg_haplotypes haplotypes;
};

bool pg_fail_windows(pg_job *job) {
  return pg_fail(job, PG_ERROR_DATA, "The fit's windows are damaged. Make the fit again.");
}

bool pg_windows_check(pg_job *job, const pg_windows *windows) {
  const int32_t *starts = windows->starts;
  bool sound = starts[0] == 0 && starts[windows->n_windows] == windows->source->n_snps;
  for (int32_t i = 0; i < windows->n_windows; i++)
    sound &= starts[i + 1] >= starts[i] && (int64_t)starts[i + 1] - starts[i] <= PG_WINDOW_SNPS;
  for (int32_t i = 0; i < windows->n_windows && sound; i++) {
    for (int32_t snp = starts[i], last = -1; snp < starts[i + 1]; last = windows->places[snp++])
      sound &= windows->places[snp] > last && windows->places[snp] < PG_WINDOW_SNPS;
  }
  return sound || pg_fail_windows(job);
}

pg_window_reader *pg_window_reader_open(pg_job *job, const pg_windows *windows) {
  pg_window_reader *reader = PG_NEW(job, pg_window_reader, 1);
  if (reader == NULL) return NULL;
  const int32_t words = PG_CEIL_DIV(windows->source->n_slots, 64), n_slots = 64 * words;
  *reader = (pg_window_reader){
      .windows = windows,
      .simd = job->simd,
      .cursor = pg_cursor_open(job, windows->source, PG_WINDOW_SNPS),
      .words = words,
      .by_place = PG_NEW(job, uint64_t, n_slots),
      .by_slot = PG_NEW(job, uint32_t, pg_bits_words(64, n_slots)),
      .haplotypes = {PG_NEW(job, uint64_t, n_slots), PG_NEW(job, uint64_t, n_slots)},
  };
  return pg_failed(job) ? NULL : reader;
}

/* Turns one plane of the block, whose first SNP is `first`, into a word for each slot. */
static void transpose_plane(const pg_window_reader *reader, const uint64_t *plane, int32_t first,
                            int32_t n_snps, uint64_t *restrict slots) {
  const int64_t words = reader->words;
  const int32_t *places = reader->windows->places + first;
  const int32_t n_places = n_snps > 0 ? places[n_snps - 1] + 1 : 1;
  if (n_snps < n_places) {
    memset(reader->by_place, 0, (size_t)(n_places * words) * sizeof *plane);
    for (int32_t snp = 0; snp < n_snps; snp++)
      memcpy(reader->by_place + places[snp] * words, plane + snp * words,
             (size_t)words * sizeof *plane);
    plane = reader->by_place;
  }
  const pg_bits by_slot = {reader->by_slot, n_places, 64 * reader->words};
  pg_bit_transpose(reader->simd, (const pg_word *)plane, 2 * words, 1, &by_slot);
  const uint32_t *low = by_slot.words, *high = low + 64 * words;
  const uint32_t high_places = n_places > 32 ? UINT32_MAX : 0;
  PG_OMP(simd)
  for (int64_t slot = 0; slot < 64 * words; slot++)
    slots[slot] = low[slot ^ PG_HALF_SWAP] | (uint64_t)(high[slot ^ PG_HALF_SWAP] & high_places)
                                                 << 32;
}

const pg_haplotypes *pg_read_window(pg_window_reader *reader, int32_t window) {
  const int32_t first = reader->windows->starts[window];
  const int32_t n_snps = reader->windows->starts[window + 1] - first;
  const pg_chunk *block = pg_cursor_read(reader->cursor, first, n_snps);
  if (block == NULL) return NULL;
  for (int64_t snp = 0; snp < n_snps; snp++) {
    if (!reader->windows->swapped[first + snp]) continue;
    for (int64_t word = snp * block->words; word < (snp + 1) * block->words; word++)
      block->alleles[word] ^= block->called[word];
  }
  transpose_plane(reader, block->alleles, first, n_snps, reader->haplotypes.alleles);
  transpose_plane(reader, block->called, first, n_snps, reader->haplotypes.called);
  return &reader->haplotypes;
}
