/* The groups of rows that shared SNPs tie together, directly or through other rows. */
#ifndef PG_ASPCA_BATCHES_H
#define PG_ASPCA_BATCHES_H

#include "aspca/tile.h"

/* Fills `batch` with the first row of each row's group. Reads only until all rows are in one. */
bool pg_find_batches(pg_job *job, const pg_source *source, const pg_rows *rows, int32_t *batch);

#endif
