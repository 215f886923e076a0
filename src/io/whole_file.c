#include "io/whole_file.h"

#include <zlib.h>

#include "io/byte_stream.h"
#include "io/store_file.h"

enum { READ_BYTES = 1 << 17, MAX_TEXT_BYTES = 1 << 30 };

bool pg_read_whole(pg_job *job, const char *path, pg_buffer *text) {
  pg_stream *stream = pg_stream_open(job, path);
  while (stream != NULL && pg_stream_append(stream, text, READ_BYTES)) {
    if (text->size > MAX_TEXT_BYTES)
      pg_fail(job, PG_ERROR_LIMIT, "'%s' has over 1 GB of text. Is it the right file?", path);
    pg_progress(job, pg_stream_fraction(stream));
  }
  return !pg_failed(job);
}

bool pg_hash_file(pg_job *job, const pg_store *store, pg_stretches stretches, uint32_t *hash) {
  pg_store_file *file = PG_NEW(job, pg_store_file, 1);
  uint8_t *bytes = PG_NEW(job, uint8_t, stretches.length);
  if (pg_failed(job)) return false;
  *file = PG_NO_STORE_FILE(job);
  if (!pg_defer(job, pg_store_close, file) || !pg_store_open(file, store)) return false;
  for (int64_t i = 0; i < stretches.n; i++) {
    const int64_t start = (int64_t)stretches.starts[i];
    const int64_t n_bytes = PG_MIN(stretches.length, store->size - start);
    if (!pg_store_read(file, start, n_bytes, bytes)) return false;
    *hash = (uint32_t)crc32(*hash, bytes, (uInt)n_bytes);
    pg_progress(job, (double)i / (double)stretches.n);
  }
  return pg_store_unchanged(file);
}
