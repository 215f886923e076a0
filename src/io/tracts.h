/* Turns ancestry tracts into the ranges of records that a mask hides. */
#ifndef PG_TRACTS_H
#define PG_TRACTS_H

#include "base/job.h"

/* How much to hide beside a switch: base pairs, or centimorgans if there is a map. */
typedef struct {
  double size;
  const int32_t *offsets; /* of each chromosome's first point on the map; NULL for no map */
  const double *pos, *cm;
} pg_trim;

/* A strand is one haplotype's tracts on one chromosome: consecutive, sorted and disjoint. */
typedef struct {
  int32_t n_strands, n_ancestries;
  const int32_t *offsets; /* of each strand's first tract, and one past the last */
  const int32_t *start, *end;
  const int32_t *ancestry; /* from 1; any other value is unknown */
  const int32_t *permille; /* NULL to ignore posteriors */
  const int32_t *kept;     /* by ancestry, whether it stays visible */
  int32_t min_permille;
  pg_trim trim;
} pg_tracts;

/* SNPs in record order, cut into stretches that lie on one chromosome and never step back. */
typedef struct {
  int32_t n_snps, n_stretches;
  const int32_t *records, *positions;
  const int32_t *offsets;     /* of each stretch's first SNP, and one past the last */
  const int32_t *chromosomes; /* by stretch, from 1; 0 if it has no calls */
} pg_sites;

/* The ranges hidden in a haplotype whose strand on each chromosome is `strands` (from 1; 0 for
 * none). Returns their number, and writes them unless `from` is NULL. */
int32_t pg_hidden_ranges(const pg_tracts *tracts, const pg_sites *sites, const int32_t *strands,
                         int32_t *from, int32_t *to);

#endif
