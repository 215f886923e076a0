/* The hard calls of a PLINK 2 file and their phase, as packed records. Dosages are passed over. */
#ifndef PG_IO_PGEN_H
#define PG_IO_PGEN_H

#include "io/store_packer.h"

typedef struct {
  pg_store file, index; /* a path and a size each; most files are their own index */
  int32_t n_samples, n_variants;
  const int32_t *multiallelic; /* by variant; those are left out */
  const int32_t *symbolic;     /* by variant; those are packed, but make no sample unphased */
} pg_pgen;

/* `phased` gets, by sample, whether the file has phase and none of its heterozygotes lacks it. */
bool pg_pgen_read(pg_job *job, const pg_pgen *pgen, pg_store_sink sink, int32_t *phased);

#endif
