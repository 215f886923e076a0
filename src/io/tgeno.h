/* Serves a TGENO store, which has one record per sample, as PG_CODEC_PACKED records of the wanted
 * samples. It reads no other sample. */
#ifndef PG_IO_TGENO_H
#define PG_IO_TGENO_H

#include "io/store_file.h"

typedef struct {
  const pg_store_file *file;
  int32_t n_samples, words;
  int32_t *samples; /* the wanted samples, in the source's order */
  int32_t *slots;   /* for each slot of the source, its slot in the records served */

  uint8_t *window;                     /* for each wanted sample, a stretch of its record */
  int64_t shortest_read, longest_read; /* in bytes, of that stretch */
  int64_t window_start, window_end;
  uint64_t *records; /* one tile of SNPs, transposed out of the window */
  int64_t tile_start;
} pg_tgeno;

/* Turns a zeroed or used `tgeno` to the store that `file` has open. */
bool pg_tgeno_start(pg_tgeno *tgeno, const pg_store_file *file, int32_t n_slots);

/* The record of the store's SNP `snp`, valid until the next call. NULL with the job failed. */
const uint8_t *pg_tgeno_record(pg_tgeno *tgeno, int32_t snp);

#endif
