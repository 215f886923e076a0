/* The rows of two SNP tables that are at one site. */
#ifndef PG_IO_SITE_PAIRS_H
#define PG_IO_SITE_PAIRS_H

#include "base/job.h"

/* A site is any number. `x` may be in any order, with NaN for none; `y` must be sorted. */
typedef struct {
  const double *x, *y;
  const int32_t *y_rows; /* the row of each of `y` */
  int64_t n_x, n_y;
} pg_site_lists;

/* So that a table with all its SNPs at one site costs no more than any other. */
enum { PG_MOST_PAIRS_OF_A_ROW = 16 };

/* Returns the number of pairs. Unless `x_rows` is NULL, lists them in the order of `x`, whose rows
 * count from 1. */
int64_t pg_pair_sites(const pg_site_lists *sites, int32_t *x_rows, int32_t *y_rows);

#endif
