/* The lines of a plain or compressed text file, with any kind of line end. */
#ifndef PG_IO_TEXT_LINES_H
#define PG_IO_TEXT_LINES_H

#include "io/byte_stream.h"

typedef struct {
  pg_job *job;
  const char *path;
  int64_t number; /* of the last line, from 1 */
  pg_job input;   /* owns the file and its buffers, so that they can go before the job ends */
  pg_stream *stream;
  pg_buffer text;
  int64_t next;
  char line_end;
} pg_lines;

/* NULL with the job failed. The job owns the result. */
pg_lines *pg_lines_open(pg_job *job, const char *path);

/* The next line, NUL-terminated and without trailing blanks, until the next call. At the end, or
 * with the job failed, the file is closed and the result is NULL. */
char *pg_lines_next(pg_lines *lines, int64_t *length);

/* Likewise the next whole lines, about `size` bytes of them, each ended by a line feed. `number` is
 * that of the first; the caller adds the others. */
const char *pg_lines_run(pg_lines *lines, int64_t size, int64_t *length);

/* Fails the job with "Line N of 'path' " and the problem. */
bool pg_lines_fail(const pg_lines *lines, pg_status status, const char *problem);

#endif
