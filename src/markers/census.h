/* Which haplotypes each window has, and how often. */
#ifndef PG_MARKERS_CENSUS_H
#define PG_MARKERS_CENSUS_H

#include "markers/window.h"

/* A haplotype is listed if two slots carry it, and one in this many of those with every call. */
enum { PG_MOST_LISTED = 500 };

/* Haplotypes with a number each, window after window. */
typedef struct {
  int32_t *by_window; /* how many each window has; in the caller's memory */
  int64_t length, capacity;
  double *haplotypes; /* in the job's memory, as are the numbers */
  int32_t *numbers;
} pg_haplotype_list;

typedef struct {
  /* By window: the calls of all slots, and the slots with every call. */
  double *calls;
  int32_t *complete;
  /* The listed haplotypes, with their counts. */
  pg_haplotype_list listed;
  /* Those that one more carrier would list: an entry for each carrier, with its slot from 1. */
  pg_haplotype_list reserve;
} pg_census;

/* Fills in `census`, whose lists must be empty. The source must have every SNP of each window. */
bool pg_take_census(pg_job *job, const pg_windows *windows, pg_census *census);

#endif
