#include "io/byte_stream.h"

#include <errno.h>
#include <stdio.h>
#include <zlib.h>

#include "io/bgzf.h"

enum { READ_BYTES = 1 << 17, MAX_BLOCKS = 4096 };

typedef struct {
  int64_t from; /* in the stream's input */
  uint8_t *to;
  int32_t size;
} planned_block;

struct pg_stream {
  pg_job *job;
  const char *path;
  FILE *file;
  enum { PLAIN, GZIP, BGZF } kind;
  int64_t file_size, file_offset;
  pg_buffer input; /* read from the file; the first `used` bytes are done with */
  int64_t used;
  bool may_end; /* the data so far are a complete file */
  pg_buffer *out;
  int64_t wanted;
  z_stream zlib;
  pg_bgzf **inflaters;
  planned_block blocks[MAX_BLOCKS];
};

static void close_stream(void *handle) {
  pg_stream *stream = handle;
  if (stream->file != NULL) (void)fclose(stream->file);
  (void)inflateEnd(&stream->zlib);
}

static bool fail_to_read(const pg_stream *stream) {
  return pg_fail(stream->job, PG_ERROR_FILE, "Can't read '%s': %s.", stream->path, strerror(errno));
}

static void fail_damaged(const pg_stream *stream, int64_t input_offset) {
  pg_fail(stream->job, PG_ERROR_FORMAT,
          "'%s' is damaged: its compressed data are corrupt near byte %.0f. Copy or download it "
          "again.",
          stream->path, (double)(stream->file_offset - stream->input.size + input_offset));
}

static void fail_truncated(const pg_stream *stream) {
  pg_fail(stream->job, PG_ERROR_FORMAT,
          "'%s' is truncated: it stops at byte %.0f, without the end marker of its compression. "
          "Copy or download it again.",
          stream->path, (double)stream->file_offset);
}

static void read_into(pg_stream *stream, pg_buffer *buffer, int64_t size) {
  uint8_t *end = pg_buffer_reserve(stream->job, buffer, size);
  if (end == NULL) return;
  const int64_t n_read = (int64_t)fread(end, 1, (size_t)size, stream->file);
  if (n_read < size && ferror(stream->file)) fail_to_read(stream);
  buffer->size += n_read;
  stream->file_offset += n_read;
}

/* Whether `size` unused bytes, up to READ_BYTES, can be had in the input. */
static bool has_input(pg_stream *stream, int64_t size) {
  if (stream->input.size - stream->used < size) read_into(stream, &stream->input, READ_BYTES);
  return stream->input.size - stream->used >= size;
}

static void drop_used_input(pg_stream *stream) {
  stream->input.size -= stream->used;
  memmove(stream->input.bytes, stream->input.bytes + stream->used, (size_t)stream->input.size);
  stream->used = 0;
}

pg_stream *pg_stream_open(pg_job *job, const char *path) {
  pg_stream *stream = PG_NEW(job, pg_stream, 1);
  if (stream == NULL || !pg_defer(job, close_stream, stream)) return NULL;
  stream->job = job;
  stream->path = path;
  stream->inflaters = PG_NEW(job, pg_bgzf *, job->threads);
  if (inflateInit2(&stream->zlib, MAX_WBITS + 16) != Z_OK)
    pg_fail(job, PG_ERROR_MEMORY, "Can't allocate memory for compression.");
  stream->file = fopen(path, "rb");
  if (stream->file == NULL || fseeko(stream->file, 0, SEEK_END) != 0 ||
      (stream->file_size = ftello(stream->file)) < 0 || fseeko(stream->file, 0, SEEK_SET) != 0) {
    fail_to_read(stream);
    return NULL;
  }
  if (has_input(stream, 2) && memcmp(stream->input.bytes, pg_bgzf_end, 2) == 0) stream->kind = BGZF;
  stream->may_end = stream->kind == PLAIN;
  return pg_failed(job) ? NULL : stream;
}

/* Stops at a gzip member that is no BGZF block; zlib then takes the rest of the file. */
static int32_t plan_blocks(pg_stream *stream) {
  int32_t n_blocks = 0;
  for (int64_t room = stream->wanted; room > 0 && stream->used < stream->wanted &&
                                      n_blocks < MAX_BLOCKS && has_input(stream, 1);) {
    const int32_t block_size = has_input(stream, PG_BGZF_HEADER)
                                   ? pg_bgzf_block_size(stream->input.bytes + stream->used)
                                   : 0;
    if (block_size == 0) {
      if (n_blocks == 0) stream->kind = GZIP;
      break;
    }
    if (!has_input(stream, block_size)) {
      fail_truncated(stream);
      break;
    }
    const uint32_t size = pg_load_u32(stream->input.bytes + stream->used + block_size - 4);
    if (size > PG_BGZF_MAX) {
      fail_damaged(stream, stream->used);
      break;
    }
    stream->blocks[n_blocks++] =
        (planned_block){stream->used, stream->out->bytes + stream->out->size, (int32_t)size};
    stream->used += block_size;
    stream->out->size += size;
    room -= size;
    stream->may_end = size == 0;
  }
  return n_blocks;
}

int32_t pg_stream_plan(pg_stream *stream, pg_buffer *out, int64_t size) {
  if (pg_buffer_reserve(stream->job, out, size + PG_BGZF_MAX + READ_BYTES) == NULL) return 0;
  stream->out = out;
  stream->wanted = size;
  drop_used_input(stream);
  if (!has_input(stream, 1)) {
    if (!stream->may_end) fail_truncated(stream);
    return 0;
  }
  const int32_t n_blocks = stream->kind == BGZF ? plan_blocks(stream) : 0;
  return pg_failed(stream->job) ? 0 : PG_MAX(n_blocks, 1);
}

static void inflate_block(pg_stream *stream, planned_block block) {
  pg_bgzf **inflater = &stream->inflaters[pg_thread_id()];
  if (*inflater == NULL) *inflater = pg_bgzf_new(stream->job, false);
  if (*inflater != NULL &&
      !pg_bgzf_inflate(*inflater, stream->input.bytes + block.from, block.to, block.size))
    fail_damaged(stream, block.from);
}

static void inflate_members(pg_stream *stream) {
  z_stream *zlib = &stream->zlib;
  zlib->next_out = stream->out->bytes + stream->out->size;
  zlib->avail_out = (uInt)stream->wanted;
  while (zlib->avail_out > 0 && has_input(stream, 1)) {
    zlib->next_in = stream->input.bytes + stream->used;
    zlib->avail_in = (uInt)(stream->input.size - stream->used);
    const int status = inflate(zlib, Z_NO_FLUSH);
    stream->used = stream->input.size - zlib->avail_in;
    stream->may_end = status == Z_STREAM_END;
    if (status == Z_STREAM_END) {
      (void)inflateReset(zlib);
    } else if (status != Z_OK) {
      fail_damaged(stream, stream->used);
      break;
    }
    if (zlib->avail_in == 0) drop_used_input(stream);
  }
  stream->out->size += stream->wanted - zlib->avail_out;
}

static void copy_plain(pg_stream *stream) {
  stream->used = stream->input.size;
  if (pg_buffer_append(stream->job, stream->out, stream->input.bytes, stream->used))
    read_into(stream, stream->out, stream->wanted);
}

void pg_stream_run(pg_stream *stream, int32_t task) {
  if (stream->kind == BGZF) inflate_block(stream, stream->blocks[task]);
  if (stream->kind == GZIP) inflate_members(stream);
  if (stream->kind == PLAIN) copy_plain(stream);
}

bool pg_stream_append(pg_stream *stream, pg_buffer *out, int64_t size) {
  const int32_t n_tasks = pg_failed(stream->job) ? 0 : pg_stream_plan(stream, out, size);
  for (int32_t task = 0; task < n_tasks; task++)
    pg_stream_run(stream, task);
  return n_tasks > 0 && !pg_failed(stream->job);
}

double pg_stream_fraction(const pg_stream *stream) {
  return (double)stream->file_offset / (double)PG_MAX(stream->file_size, stream->file_offset + 1);
}
