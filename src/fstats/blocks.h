/* Jackknife blocks along a map. */
#ifndef PG_BLOCKS_H
#define PG_BLOCKS_H

#include "base/job.h"

/* A SNP opens a block if it is on another chromosome than the last SNP, or at least that
 * chromosome's width past the block's first SNP. `snps` and `chromosomes` count from 1, as in R.
 * Fills `lengths`, which has room for n_snps, and returns the number of blocks. */
int32_t pg_cut_blocks(const int32_t *snps, int32_t n_snps, const int32_t *chromosomes,
                      const double *coordinates, const double *widths, int32_t *lengths);

#endif
