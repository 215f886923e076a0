/* The haplotypes that the slots carry in a short window of SNPs. */
#ifndef PG_MARKERS_WINDOW_H
#define PG_MARKERS_WINDOW_H

#include "io/source.h"

/* A haplotype has one bit for each SNP of its window, so a double holds it exactly. */
enum { PG_WINDOW_SNPS = 48 };

/* Window i has the source's SNPs from starts[i] up to but not including starts[i + 1]. The source
 * may lack some of a window's SNPs, so each has its `place` in the window, from 0; and it may count
 * the other allele, where `swapped`. */
typedef struct {
  const pg_source *source;
  int32_t n_windows;
  const int32_t *starts, *places, *swapped;
} pg_windows;

/* By slot: its counted alleles, and the places at which it is called. */
typedef struct {
  uint64_t *alleles, *called;
} pg_haplotypes;

/* One thread's buffers. The job owns it. */
typedef struct pg_window_reader pg_window_reader;

/* Fails the job for windows whose parts do not fit together, and returns false. */
bool pg_fail_windows(pg_job *job);

/* Verifies that every window and place is in range, and that a window's places ascend. */
bool pg_windows_check(pg_job *job, const pg_windows *windows);

/* NULL with the job failed. */
pg_window_reader *pg_window_reader_open(pg_job *job, const pg_windows *windows);

/* Haplotypes that last until the reader's next, or NULL with the job failed. */
const pg_haplotypes *pg_read_window(pg_window_reader *reader, int32_t window);

/* The haplotype that has the counted allele at all of `n_snps` places. */
static inline uint64_t pg_all_places(int32_t n_snps) {
  return ((uint64_t)1 << n_snps) - 1;
}

#endif
