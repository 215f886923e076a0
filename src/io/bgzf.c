#include "io/bgzf.h"

#include "io/byte_buffer.h"

enum { FRAME = PG_BGZF_HEADER + PG_BGZF_FOOTER, ROOM = PG_BGZF_MAX - FRAME };

/* On genotypes, the next level takes half as long again and saves 8%. */
enum { LEVEL = 1 };

const uint8_t pg_bgzf_end[PG_BGZF_END_SIZE] = {31, 139, 8,   4,   0, 0, 0,  0, 0, 255,
                                               6,  0,   'B', 'C', 2, 0, 27, 0, 3};

#ifdef PG_HAVE_LIBDEFLATE
#include <libdeflate.h>

struct pg_bgzf {
  struct libdeflate_compressor *compressor;
  struct libdeflate_decompressor *decompressor;
};

static bool start(pg_bgzf *state, bool compress) {
  if (compress) return (state->compressor = libdeflate_alloc_compressor(LEVEL)) != NULL;
  return (state->decompressor = libdeflate_alloc_decompressor()) != NULL;
}

static void release(void *handle) {
  pg_bgzf *state = handle;
  libdeflate_free_compressor(state->compressor);
  libdeflate_free_decompressor(state->decompressor);
}

static uint32_t checksum(const uint8_t *bytes, uint32_t size) {
  return libdeflate_crc32(0, bytes, size);
}

static bool expand(pg_bgzf *state, const uint8_t *in, uint32_t size, uint8_t *out, uint32_t room) {
  return libdeflate_deflate_decompress(state->decompressor, in, size, out, room, NULL) ==
         LIBDEFLATE_SUCCESS;
}

static uint32_t shrink(pg_bgzf *state, const uint8_t *in, uint32_t size, uint8_t *out) {
  return (uint32_t)libdeflate_deflate_compress(state->compressor, in, size, out, ROOM);
}

#else
#define ZLIB_CONST
#include <zlib.h>

struct pg_bgzf {
  z_stream zlib;
  bool compress;
};

static bool start(pg_bgzf *state, bool compress) {
  state->compress = compress;
  if (!compress) return inflateInit2(&state->zlib, -MAX_WBITS) == Z_OK;
  return deflateInit2(&state->zlib, LEVEL, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK;
}

static void release(void *handle) {
  pg_bgzf *state = handle;
  (void)(state->compress ? deflateEnd : inflateEnd)(&state->zlib);
}

static uint32_t checksum(const uint8_t *bytes, uint32_t size) {
  return (uint32_t)crc32(0, bytes, size);
}

static bool convert(pg_bgzf *state, const uint8_t *in, uint32_t size, uint8_t *out, uint32_t room) {
  (void)(state->compress ? deflateReset : inflateReset)(&state->zlib);
  state->zlib.next_in = in;
  state->zlib.avail_in = size;
  state->zlib.next_out = out;
  state->zlib.avail_out = room;
  return (state->compress ? deflate : inflate)(&state->zlib, Z_FINISH) == Z_STREAM_END;
}

static bool expand(pg_bgzf *state, const uint8_t *in, uint32_t size, uint8_t *out, uint32_t room) {
  return convert(state, in, size, out, room) && state->zlib.avail_out == 0;
}

static uint32_t shrink(pg_bgzf *state, const uint8_t *in, uint32_t size, uint8_t *out) {
  (void)convert(state, in, size, out, ROOM);
  return ROOM - state->zlib.avail_out;
}
#endif

pg_bgzf *pg_bgzf_new(pg_job *job, bool compress) {
  pg_bgzf *state = PG_NEW(job, pg_bgzf, 1);
  if (state == NULL || !pg_defer(job, release, state)) return NULL;
  if (start(state, compress)) return state;
  pg_fail(job, PG_ERROR_MEMORY, "Can't allocate memory for compression.");
  return NULL;
}

int32_t pg_bgzf_block_size(const uint8_t *header) {
  /* Bytes 4 to 9 are the time and the system, which may be anything. */
  if (memcmp(header, pg_bgzf_end, 4) != 0 || memcmp(header + 10, pg_bgzf_end + 10, 6) != 0)
    return 0;
  const int32_t size = (int32_t)pg_load_u16(header + 16) + 1;
  return size >= FRAME ? size : 0;
}

bool pg_bgzf_inflate(pg_bgzf *state, const uint8_t *block, uint8_t *out, int32_t out_size) {
  const uint32_t size = (uint32_t)pg_bgzf_block_size(block);
  return expand(state, block + PG_BGZF_HEADER, size - FRAME, out, (uint32_t)out_size) &&
         checksum(out, (uint32_t)out_size) == pg_load_u32(block + size - PG_BGZF_FOOTER);
}

static void store(uint8_t *bytes, uint32_t value, int32_t width) {
  for (int32_t i = 0; i < width; i++)
    bytes[i] = (uint8_t)(value >> 8 * i);
}

int32_t pg_bgzf_deflate(pg_bgzf *state, const uint8_t *bytes, int32_t size, uint8_t *block) {
  const uint32_t total = FRAME + shrink(state, bytes, (uint32_t)size, block + PG_BGZF_HEADER);
  memcpy(block, pg_bgzf_end, PG_BGZF_HEADER);
  store(block + 16, total - 1, 2);
  store(block + total - 8, checksum(bytes, (uint32_t)size), 4);
  store(block + total - 4, (uint32_t)size, 4);
  return (int32_t)total;
}
