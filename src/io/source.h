/* The block source: every analysis reads every format, and every merge, through it. */
#ifndef PG_IO_SOURCE_H
#define PG_IO_SOURCE_H

#include "io/store.h"

/* Tracts, as the records at which a slot turns hidden or visible again, in record order. */
typedef struct {
  int64_t n_toggles;
  const int32_t *records, *slots;
} pg_mask;

typedef struct pg_part pg_part;

/* The slots of several sources side by side. Record r of a join is SNP r of each of its parts. */
typedef struct {
  int32_t n_parts, n_records;
  const pg_part *parts;
  const int32_t *slots; /* for each slot of the source, its place among those of all the parts */
} pg_join;

/* Read-only, so threads share it. Records are those of the join if there is one, and otherwise
 * those of the stores, one store after the other. They count from 0. */
typedef struct {
  int32_t n_stores, n_slots, n_snps;
  const pg_store *stores;
  const int32_t *records; /* the record of each SNP */
  pg_mask mask;
  const pg_join *join;
} pg_source;

struct pg_part {
  pg_source source;       /* its record is PG_ABSENT at a SNP that it lacks */
  const uint8_t *swapped; /* by SNP, whether the join counts the other allele; NULL for never */
};

/* One thread's buffers and open file. The job owns it. */
typedef struct pg_cursor pg_cursor;

/* False, with the job failed, unless every index and size of the source is in range. */
bool pg_source_check(pg_job *job, const pg_source *source);

/* Fails the job for a genotypes object whose parts do not fit together, and returns false. */
bool pg_fail_damaged(pg_job *job);

/* A cursor that reads up to `capacity` SNPs at a time, or NULL with the job failed. */
pg_cursor *pg_cursor_open(pg_job *job, const pg_source *source, int32_t capacity);

/* SNPs [first, first + n_snps), masked, in any order of calls. The caller may overwrite the chunk,
 * which lasts until the cursor's next read. NULL with the job failed. */
pg_chunk *pg_cursor_read(pg_cursor *cursor, int32_t first, int32_t n_snps);

#endif
