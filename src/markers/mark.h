/* Packed records that say which slots carry each listed haplotype. */
#ifndef PG_MARKERS_MARK_H
#define PG_MARKERS_MARK_H

#include "markers/window.h"

/* Window i has sizes[i] places, and the haplotypes from starts[i] up to starts[i + 1]. The last
 * n_reserve[i] of them are a reserve. */
typedef struct {
  const int32_t *sizes, *starts, *n_reserve;
  const double *haplotypes;
  int32_t n_haplotypes;
  int32_t n_blank; /* the last slots, which are called everywhere and carry nothing */
} pg_markers;

/* How common the haplotypes are among the slots that carry one. The results are zero on entry. */
typedef struct {
  const double *slot_weights; /* positive */
  double *frequencies;        /* by haplotype, with those weights */
  double *n_carriers;         /* by window */
  /* By slot, over the windows in which it carries one: the sum of 1 / frequency - 1, which is its
   * squared distance from the mean; and the sum of its expectation, the haplotypes less one. */
  double *squares, *freedom;
} pg_marker_counts;

/* Writes a record of PG_CODEC_PLANES for each haplotype, and fills in `counts`. A slot is called in
 * a window if it has at least three quarters of the places, and they fit exactly one of the
 * haplotypes; the reserve is tried only if they fit none of the others. If there are blank slots,
 * one that fits none at all is called too, and is like them. */
bool pg_mark_haplotypes(pg_job *job, const pg_windows *windows, const pg_markers *markers,
                        uint8_t *records, const pg_marker_counts *counts);

#endif
