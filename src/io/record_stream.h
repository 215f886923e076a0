/* Files of one record per SNP that can only be read from start to end: those that are gzipped, and
 * EIGENSTRAT text whose lines differ in length. */
#ifndef PG_IO_RECORD_STREAM_H
#define PG_IO_RECORD_STREAM_H

#include "io/store_packer.h"

/* Hands the records of the file `layout->path` to `sink`, and fails the job unless there are
 * `n_records`. The codec is PG_CODEC_BED or PG_CODEC_PACKED, which need `offset` and `stride`, or
 * PG_CODEC_DIGITS, whose lines arrive as PG_CODEC_PACKED. */
bool pg_stream_records(pg_job *job, const pg_store *layout, pg_store_sink sink);

#endif
