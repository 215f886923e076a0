/* Gathers the records of a file that is read once, from start to end, into stores. */
#ifndef PG_IO_STORE_PACKER_H
#define PG_IO_STORE_PACKER_H

#include "io/byte_buffer.h"
#include "io/store.h"

/* Takes the next records, in memory that lasts only for the call, to keep them in memory or in a
 * file. It is called outside parallel regions, and returns false with the job failed. */
typedef struct {
  bool (*keep)(void *context, const pg_store *store);
  void *context;
} pg_store_sink;

/* Zero it, and set `job`, `sink` and `store.n_slots`. */
typedef struct {
  pg_job *job;
  pg_store_sink sink;
  pg_store store;
  pg_buffer waiting;
} pg_packer;

/* Adds `n` records, `stride` bytes apart. Those of PG_CODEC_ALLELES must have their second plane
 * all the same: once a store has a missing call it keeps both until it is full, so stores stay few.
 */
bool pg_packer_add(pg_packer *packer, pg_codec codec, const uint8_t *records, int64_t stride,
                   int64_t n);

/* Hands over the last store. */
bool pg_packer_finish(pg_packer *packer);

#endif
