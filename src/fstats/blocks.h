/* Jackknife blocks along a map. `snps` and `chromosomes` count from 1, as in R. */
#ifndef PG_FSTATS_BLOCKS_H
#define PG_FSTATS_BLOCKS_H

#include "base/job.h"

/* Fills the lowest and highest value on each chromosome; both are NaN if any value is. */
void pg_find_ranges(const double *values, const int32_t *chromosomes, int32_t n_snps,
                    int32_t n_chromosomes, double *lowest, double *highest);

/* Whether the SNPs go by chromosome, then by position or, where that does not tell, by the map. */
bool pg_in_map_order(const int32_t *chromosomes, const double *positions, const double *map,
                     int32_t n_snps);

/* A SNP opens a block if it is on another chromosome than the last SNP, or at least that
 * chromosome's width past the block's first SNP.
 * Fills `lengths`, which has room for n_snps, and returns the number of blocks. */
int32_t pg_cut_blocks(const int32_t *snps, int32_t n_snps, const int32_t *chromosomes,
                      const double *coordinates, const double *widths, int32_t *lengths);

#endif
