/* A stretch of SNPs from the block source, laid out for products in both directions. */
#ifndef PG_ASPCA_TILE_H
#define PG_ASPCA_TILE_H

#include "io/source.h"
#include "kernels/product.h"

enum { PG_TILE_SNPS = 2048 };

/* How slots make the rows of a PCA. The first n_pairs rows have two slots each, the others one. A
 * pair of ploidy 1 is pseudo-haploid, and only its first slot counts. */
typedef struct {
  int32_t n_rows, n_pairs;
  const int32_t *ploidy;
} pg_rows;

static inline int32_t pg_first_slot(const pg_rows *rows, int32_t row) {
  return row + PG_MIN(row, rows->n_pairs);
}

/* A lane is one bit per SNP. The same lanes, ready to be summed over lanes and over SNPs. */
typedef struct {
  pg_bits to_snps, to_lanes;
} pg_plane;

/* The uncalled entries of `copies` slots of a row. Rows with every call have no such lane. */
typedef struct {
  int32_t row, copies;
} pg_hidden_lane;

/* A lane is hidden from run `from` up to but not including run `to`. */
typedef struct {
  int32_t lane;
  uint16_t from, to;
} pg_gap;

typedef struct {
  int32_t first_snp, n_snps;
  /* One lane per row, then one more for each row of ploidy 2. */
  pg_plane alleles;
  /* A run is a stretch of SNPs that the same slots observe. */
  int32_t n_runs, n_hidden;
  uint16_t *run_starts;
  pg_hidden_lane *hidden_lanes;
  /* Tracts and rare missing calls are gaps. Where gaps would be many, they are a plane instead,
   * and each SNP is a run. */
  bool is_dense;
  int64_t n_gaps;
  pg_gap *gaps;
  pg_plane hidden;
} pg_tile;

/* One thread's means of making tiles. */
typedef struct pg_tiler pg_tiler;

/* The slots that count: the sum of the ploidies. */
int32_t pg_allele_lanes(const pg_rows *rows);

/* The most memory that a tiler takes, in bytes. */
double pg_tiler_bytes(const pg_source *source);

/* NULL with the job failed. */
pg_tiler *pg_tiler_open(pg_job *job, const pg_source *source, const pg_rows *rows);

/* A tile that lasts until the tiler's next, or NULL with the job failed. Its alleles go to `room`,
 * which holds twice pg_bits_words(), or to the tiler's own if that is NULL. */
const pg_tile *pg_tiler_load(pg_tiler *tiler, int32_t first_snp, int32_t n_snps, uint32_t *room);

/* The bytes that pg_tile_keep() allocates. */
int64_t pg_tile_mask_bytes(const pg_tile *tile);

/* A copy that outlives the tiler's next tile, and shares the alleles' room. */
const pg_tile *pg_tile_keep(pg_job *job, const pg_tile *tile);

#endif
