#include "io/store_packer.h"

/* Records wait in a buffer of this size, which is all the memory that a sink is ever behind by.
 * Fuzzers lower it. */
#ifndef PG_STORE_BYTES
#define PG_STORE_BYTES (1 << 24)
#endif

static bool flush(pg_packer *packer) {
  pg_store *store = &packer->store;
  store->bytes = packer->waiting.bytes;
  store->size = packer->waiting.size;
  const bool kept = store->n_records == 0 || packer->sink.keep(packer->sink.context, store);
  store->n_records = 0;
  packer->waiting.size = 0;
  return kept;
}

bool pg_packer_add(pg_packer *packer, pg_codec codec, const uint8_t *records, int64_t stride,
                   int64_t n) {
  pg_store *store = &packer->store;
  const bool fits = codec == store->codec || codec == PG_CODEC_ALLELES;
  if ((!fits || packer->waiting.size + n * stride > PG_STORE_BYTES) && !flush(packer)) return false;
  if (store->n_records == 0) {
    store->codec = codec;
    store->stride = pg_record_bytes(store);
  }
  const int64_t room = PG_MAX(n * store->stride, PG_STORE_BYTES - packer->waiting.size);
  uint8_t *end = pg_buffer_reserve(packer->job, &packer->waiting, room);
  if (end == NULL) return false;
  for (int64_t i = 0; i < n; i++)
    memcpy(end + i * store->stride, records + i * stride, (size_t)store->stride);
  packer->waiting.size += n * store->stride;
  store->n_records += (int32_t)n;
  return true;
}

bool pg_packer_finish(pg_packer *packer) {
  const bool kept = flush(packer);
  pg_free(packer->job, packer->waiting.bytes);
  packer->waiting = (pg_buffer){0};
  return kept;
}
