/* A hash table from the haplotypes of one window to positive numbers. */
#ifndef PG_MARKERS_TABLE_H
#define PG_MARKERS_TABLE_H

#include <string.h>

#include "base/job.h"

typedef struct {
  uint64_t haplotype;
  int32_t value; /* 0 if the cell is free */
} pg_table_cell;

typedef struct {
  pg_table_cell *cells;
  int32_t bits;
} pg_table;

/* A table for up to `capacity` haplotypes. Its cells are NULL with the job failed. */
static inline pg_table pg_table_new(pg_job *job, int32_t capacity) {
  int32_t bits = 1;
  while (((int64_t)1 << bits) < 2 * (int64_t)capacity)
    bits++;
  return (pg_table){PG_NEW(job, pg_table_cell, (int64_t)1 << bits), bits};
}

static inline void pg_table_clear(const pg_table *table) {
  memset(table->cells, 0, sizeof *table->cells << table->bits);
}

/* The haplotype's cell, or the free one that it would take. */
static inline pg_table_cell *pg_table_find(const pg_table *table, uint64_t haplotype) {
  uint64_t at = haplotype * 0x9E3779B97F4A7C15U >> (64 - table->bits);
  /* One branch, since whether a haplotype is new can't be predicted. */
  while ((table->cells[at].value != 0) & (table->cells[at].haplotype != haplotype))
    at = (at + 1) & (((uint64_t)1 << table->bits) - 1);
  return &table->cells[at];
}

#endif
