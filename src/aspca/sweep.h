/* One pass over the genotypes: the only way in which a masked PCA sees them.
 *
 * With X the allele counts and M the numbers of called slots (both rows x SNPs), a sweep forms X'a
 * and M'q from values a and q per row, lets a visitor turn those into values s and t per SNP, and
 * returns X s and M t. All matrices are row-major. */
#ifndef PG_ASPCA_SWEEP_H
#define PG_ASPCA_SWEEP_H

#include "aspca/tile.h"

/* The tiles of a source, as many of them in memory as a budget allows. */
typedef struct pg_tiling pg_tiling;

typedef struct {
  const pg_tile *tile;
  double *by_snp; /* X'a on entry, s on return */
  double *by_run; /* M'q of any SNP of the run on entry, the sum of t over the run on return */
  double *totals; /* zero on entry; summed over tiles */
  double *scratch;
} pg_tile_sums;

typedef struct {
  int32_t allele_width, call_width, n_totals, n_scratch;
  double *allele_values, *call_values; /* a and q; NULL if the visitor needs no sums */
  void (*visit_snps)(void *context, const pg_tile_sums *sums);
  /* Optional. Called in order after each tile's rows are added, with the SNP after its last. */
  void (*after_tile)(void *tile_context, int32_t end);
  void *context, *tile_context;
  double *allele_sums, *call_sums, *totals; /* the sweep adds to these */
  double progress_from, progress_to;
} pg_sweep;

/* Tiles never span a break, which is the SNP after the end of a block; the last is n_snps. Tiles
 * that do not fit in `budget` bytes are read again in each sweep. NULL with the job failed. */
pg_tiling *pg_tiling_open(pg_job *job, const pg_source *source, const pg_rows *rows,
                          const int32_t *breaks, int32_t n_breaks, double budget);

/* About the memory that sweeps of these widths take beside the tiles that are kept, in bytes. */
double pg_sweep_bytes(const pg_job *job, const pg_source *source, int64_t allele_width,
                      int64_t call_width);

/* Tiles are added in a fixed order, so the number of threads cannot change the result. */
bool pg_run_sweep(pg_tiling *tiling, const pg_sweep *sweep);

#endif
