/* The bytes of a plain, gzip or BGZF file, a batch at a time. A batch is planned by one thread as
 * tasks that any threads may then run: one per block of BGZF, and otherwise one in all. */
#ifndef PG_IO_BYTE_STREAM_H
#define PG_IO_BYTE_STREAM_H

#include "io/byte_buffer.h"

typedef struct pg_stream pg_stream;

/* NULL with the job failed. The job owns the stream. */
pg_stream *pg_stream_open(pg_job *job, const char *path);

/* Plans to append about `size` bytes to `out`, which is not to be touched until every task has
 * run. Returns the number of tasks: 0 at the end of the file, or with the job failed. */
int32_t pg_stream_plan(pg_stream *stream, pg_buffer *out, int64_t size);

/* Fails the job if the file is damaged. */
void pg_stream_run(pg_stream *stream, int32_t task);

/* Plans a batch and runs it on this thread. False at the end, or with the job failed. */
bool pg_stream_append(pg_stream *stream, pg_buffer *out, int64_t size);

/* The share of the file that has been read. */
double pg_stream_fraction(const pg_stream *stream);

#endif
