/* Streams a wide table of local-ancestry calls into runs, so that it is never held whole.
 *
 * A homolog is one haplotype over one group of rows that share their first field: a chromosome.
 * Homologs are numbered by group, then by haplotype. */
#ifndef PG_ANCESTRY_CALLS_H
#define PG_ANCESTRY_CALLS_H

#include "io/byte_buffer.h"

/* The code of a call that is negative, "NA" or ".". It is also R's NA. */
#define PG_UNKNOWN_CODE INT32_MIN

typedef struct {
  const char *path;    /* plain or gzip */
  char separator;      /* blanks always separate too */
  int32_t skip;        /* header lines */
  int32_t n_leading;   /* fields before the calls: a label, then numbers */
  int32_t n_positions; /* how many of those numbers, from the first, are base pairs */
  int32_t n_columns;   /* calls per line */
  int32_t n_classes;   /* probabilities per call, of which the largest wins; 0 if calls are codes */
  bool transposed;     /* each line is a homolog, and its columns take the place of rows */
} pg_calls_layout;

enum { PG_LABEL_BYTES = 252 };
typedef struct {
  int32_t first_row;
  char label[PG_LABEL_BYTES];
} pg_group;

typedef struct pg_calls_reader pg_calls_reader;

/* Zero it and set `layout`. */
typedef struct {
  pg_calls_layout layout;
  int64_t n_rows, n_groups, n_changes;
  pg_buffer numbers; /* doubles: by row, the leading fields after the label; NaN if not a number */
  pg_buffer groups;  /* pg_group */
  bool finished;
  pg_calls_reader *reader;
} pg_calls;

/* Room for n_changes runs, ordered by homolog. Rows count from 1 and `last` is inclusive.
 * Posteriors are rounded down to 0.01, or to 0.001 above 0.99. */
typedef struct {
  int32_t *sizes; /* runs per homolog */
  int32_t *first, *last, *code;
  int32_t *permille; /* may be NULL */
} pg_runs;

/* Reads `n` tables side by side, one to a thread, and reports `progress` meanwhile. The job owns
 * their buffers. False with the job failed, if a file is unreadable or does not fit its layout. */
bool pg_calls_read(pg_job *job, pg_calls *tables, int32_t n, double progress);

/* `group` counts from 0, and is below `n_groups`. */
static inline const pg_group *pg_calls_group(const pg_calls *calls, int64_t group) {
  return (const pg_group *)calls->groups.bytes + group;
}

/* The number of homologs in a finished table: the length of pg_runs' `sizes`. */
int64_t pg_calls_homologs(const pg_calls *calls);

/* Turns the changes of a finished table into runs, and releases them, so call it once. False with
 * the job failed. */
bool pg_calls_runs(pg_job *job, pg_calls *calls, const pg_runs *runs);

#endif
