/* FLARE's local-ancestry calls, the FORMAT fields AN1 and AN2 of a VCF, as runs of markers. */
#ifndef PG_ANCESTRY_FLARE_H
#define PG_ANCESTRY_FLARE_H

#include "io/vcf_scan.h"

typedef struct {
  int64_t start, end; /* the positions of the first and last marker */
  int32_t slot, stretch;
  int16_t ancestry; /* from 0; -1 if missing */
  int16_t permille; /* the posterior of that ancestry, rounded down; -1 if not read */
} pg_flare_run;

typedef struct {
  pg_buffer runs;
  /* A stretch is consecutive records of one chromosome. Each has that name here, as a C string. */
  pg_buffer chromosomes;
  int32_t n_stretches;
} pg_flare_calls;

/* Reads all records of an open `vcf` into `calls`, which must be zero and whose buffers the job
 * owns. With `posteriors`, ANP1 and ANP2 are read where present, and a run also ends where they
 * change. False with the job failed, as for a code that is not below `n_ancestries`. */
bool pg_flare_read(pg_vcf *vcf, int32_t n_ancestries, bool posteriors, pg_flare_calls *calls);

#endif
