/* The bytes and the checksum of a file. Both functions return false with the job failed. */
#ifndef PG_IO_WHOLE_FILE_H
#define PG_IO_WHOLE_FILE_H

#include "io/byte_buffer.h"
#include "io/store.h"

/* Appends a plain or compressed file of up to 1 GB to `text`, which the job owns. Unlike R's
 * gzfile(), it notices a compressed file that is cut short. */
bool pg_read_whole(pg_job *job, const char *path, pg_buffer *text);

/* Up to `length` bytes from each of `n` starts, which lie inside the file. */
typedef struct {
  const double *starts;
  int64_t n, length;
} pg_stretches;

/* Continues the CRC in `hash` over the stretches. Fails if the file changes meanwhile. */
bool pg_hash_file(pg_job *job, const pg_store *store, pg_stretches stretches, uint32_t *hash);

#endif
