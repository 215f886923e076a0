/* The markers on which a row that was not in a fit is projected: those of the fit, diluted by one
 * more carrier, and after each window's own those of its reserve. */
#ifndef PG_MARKERS_RESERVE_H
#define PG_MARKERS_RESERVE_H

#include "base/job.h"

/* Markers, window after window. Each has k + 1 loadings, of which the first is its mean, and a
 * weight of 1 / frequency. */
typedef struct {
  int32_t n_markers;
  double *haplotypes, *loadings, *weights;
} pg_marker_axes;

/* An entry for each carrier of a haplotype in reserve, with those of one haplotype together. */
typedef struct {
  int32_t n_windows, n_entries, n_points, k;
  /* By window: the fit's markers, the entries, and the slots that carry a marker. */
  const int32_t *n_listed, *n_reserve;
  const double *n_carriers;
  /* By entry. Points count from 1. */
  const double *haplotypes;
  const int32_t *points;
  /* k + 1 for each point: what it adds to a frequency and to loadings, times n_carriers. */
  const double *shares;
} pg_reserve_list;

/* Counts the distinct haplotypes of each window's reserve. Returns their total, or -1 with the job
 * failed if the reserve does not fit `n_markers`. */
int64_t pg_count_reserve(pg_job *job, const pg_reserve_list *reserve, int32_t n_markers,
                         int32_t *n_distinct);

/* Fills in `joined`. Its loadings are scaled so that least squares on them
 * shrinks a new row as much as the fit does. A fitted row's score then grows by `own_gain`, one
 * factor for each PC, as it finds its own haplotypes in the reserve too. */
bool pg_join_reserve(pg_job *job, const pg_marker_axes *fit, const pg_reserve_list *reserve,
                     const pg_marker_axes *joined, double *own_gain);

#endif
