/* Sums of outer products over a tile of SNPs. Unlike BLAS, each thread may call it. */
#ifndef PG_KERNELS_GRAM_H
#define PG_KERNELS_GRAM_H

#include "kernels/count.h"

enum { PG_STRIP = 16 };

/* The values of PG_STRIP populations at each SNP of a tile. */
typedef struct {
  double at[PG_TILE][PG_STRIP];
  double padding[PG_STRIP]; /* or one SNP of all strips would compete for one set of the cache */
} pg_strip;

/* Fills strips from one row of PG_TILE values for each of their populations. */
void pg_fill_strips(pg_simd simd, const double *rows, int32_t n_strips, pg_strip *strips);

/* Adds left(i) right(j) over the first n_snps to totals[i * width + j]. Both counts may be rounded
 * up to whole strips. If `left` is `right`, only the cells with j <= i are sure to be added. */
void pg_add_products(pg_simd simd, const pg_strip *left, int32_t n_left, const pg_strip *right,
                     int32_t n_right, int32_t n_snps, double *totals, int64_t width);

#endif
