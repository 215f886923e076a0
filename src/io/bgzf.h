/* BGZF: gzip members of at most 64 KiB that state their own size, so threads can share a file. */
#ifndef PG_IO_BGZF_H
#define PG_IO_BGZF_H

#include "base/job.h"

enum {
  PG_BGZF_HEADER = 18,
  PG_BGZF_FOOTER = 8,
  PG_BGZF_MAX = 1 << 16,    /* a block, compressed or not */
  PG_BGZF_PAYLOAD = 0xff00, /* what is sure to fit in a block when compressed */
  PG_BGZF_END_SIZE = 28
};

/* The empty block that ends every file. */
extern const uint8_t pg_bgzf_end[PG_BGZF_END_SIZE];

/* One thread's state, for one direction. The job owns it. */
typedef struct pg_bgzf pg_bgzf;

/* NULL with the job failed. */
pg_bgzf *pg_bgzf_new(pg_job *job, bool compress);

/* The size of the block that has this header, or 0 if it is no BGZF header. */
int32_t pg_bgzf_block_size(const uint8_t *header);

/* False unless the block inflates to exactly `out_size` bytes with the checksum that it states. */
bool pg_bgzf_inflate(pg_bgzf *state, const uint8_t *block, uint8_t *out, int32_t out_size);

/* Writes up to PG_BGZF_PAYLOAD bytes as one block and returns its size. */
int32_t pg_bgzf_deflate(pg_bgzf *state, const uint8_t *bytes, int32_t size, uint8_t *block);

#endif
