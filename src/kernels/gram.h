/* Sums of outer products over a tile of SNPs. Unlike BLAS, each thread may call it. */
#ifndef PG_GRAM_H
#define PG_GRAM_H

#include "kernels/count.h"

enum { PG_STRIP = 16 };

/* The values of PG_STRIP populations at each SNP of a tile. */
typedef struct {
  double at[PG_TILE][PG_STRIP];
  double padding[PG_STRIP]; /* or one SNP of all strips would compete for one set of the cache */
} pg_strip;

/* Fills strips from one row of PG_TILE values for each of their populations. */
void pg_fill_strips(pg_simd simd, const double *rows, int32_t n_strips, pg_strip *strips);

/* Adds value(i) value(j) over the first n_snps to gram[i * width + j], at least wherever
 * j <= i < n_pops. The width is n_pops, rounded up to whole strips. */
void pg_add_gram(pg_simd simd, const pg_strip *strips, int32_t n_pops, int32_t n_snps,
                 double *gram);

#endif
