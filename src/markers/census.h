/* Which haplotypes each window has, and how often. */
#ifndef PG_MARKERS_CENSUS_H
#define PG_MARKERS_CENSUS_H

#include "markers/window.h"

/* A haplotype is listed if two slots carry it, and one in this many of those with every call. */
enum { PG_MOST_LISTED = 500 };

typedef struct {
  /* By window: the calls of all slots, the slots with every call, and the
   * haplotypes listed. */
  double *calls;
  int32_t *complete, *n_listed;
  /* The list, window after window, in the job's memory. */
  int64_t length;
  double *haplotypes;
  int32_t *carriers;
} pg_census;

/* The source must have every SNP of each window. */
bool pg_take_census(pg_job *job, const pg_windows *windows, pg_census *census);

#endif
