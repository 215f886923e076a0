/* Packed records that say which slots carry each listed haplotype. */
#ifndef PG_MARKERS_MARK_H
#define PG_MARKERS_MARK_H

#include "markers/window.h"

/* Window i has sizes[i] places, and the haplotypes from starts[i] up to starts[i + 1]. */
typedef struct {
  const int32_t *sizes, *starts;
  const double *haplotypes;
  int32_t n_haplotypes;
  int32_t n_blank; /* the last slots, which are called everywhere and carry nothing */
} pg_markers;

/* Writes a record of PG_CODEC_PLANES for each haplotype. A slot is called in a window if it has at
 * least three quarters of the places, and they fit exactly one of the haplotypes. If there are
 * blank slots, one that fits none is called too, and is like them. */
bool pg_mark_haplotypes(pg_job *job, const pg_windows *windows, const pg_markers *markers,
                        uint8_t *records);

#endif
