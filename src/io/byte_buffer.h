/* A growing run of bytes that the job owns, and little-endian access to bytes. */
#ifndef PG_IO_BYTE_BUFFER_H
#define PG_IO_BYTE_BUFFER_H

#include <string.h>

#include "base/job.h"

/* Vector loops may touch this many bytes past what a buffer has reserved. */
enum { PG_BUFFER_SLACK = 512 };

typedef struct {
  uint8_t *bytes;
  int64_t size, capacity;
} pg_buffer;

/* Makes room for `more` bytes and one to spare. Returns where they go, or NULL with the job failed.
 */
static inline uint8_t *pg_buffer_reserve(pg_job *job, pg_buffer *buffer, int64_t more) {
  if (buffer->size + more >= buffer->capacity) {
    const int64_t capacity = PG_MAX(buffer->size + more + 1, 2 * buffer->capacity);
    uint8_t *grown = pg_grow(job, buffer->bytes, capacity + PG_BUFFER_SLACK, 1);
    if (grown == NULL) return NULL;
    buffer->bytes = grown;
    buffer->capacity = capacity;
  }
  return buffer->bytes + buffer->size;
}

/* False with the job failed. Pointers into the buffer do not survive it. */
static inline bool pg_buffer_append(pg_job *job, pg_buffer *buffer, const void *bytes,
                                    int64_t size) {
  uint8_t *end = pg_buffer_reserve(job, buffer, size);
  if (end == NULL) return false;
  if (size > 0) memcpy(end, bytes, (size_t)size);
  buffer->size += size;
  return true;
}

static inline uint32_t pg_load_u16(const uint8_t *bytes) {
  return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline uint32_t pg_load_u32(const uint8_t *bytes) {
  uint32_t value;
  memcpy(&value, bytes, sizeof value);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  value = __builtin_bswap32(value);
#endif
  return value;
}

static inline uint64_t pg_load_u64(const uint8_t *bytes) {
  return pg_load_u32(bytes) | (uint64_t)pg_load_u32(bytes + 4) << 32;
}

/* A number of one to four bytes. Four are read. */
static inline uint32_t pg_load_bytes(const uint8_t *bytes, int32_t width) {
  return pg_load_u32(bytes) & UINT32_MAX >> (32 - 8 * width);
}

static inline void pg_store_u64(uint8_t *bytes, uint64_t value) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  value = __builtin_bswap64(value);
#endif
  memcpy(bytes, &value, sizeof value);
}

#endif
