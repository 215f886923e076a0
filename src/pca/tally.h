/* Counts of calls and alleles, by slot and by SNP, from one pass over the source. */
#ifndef PG_TALLY_H
#define PG_TALLY_H

#include "pca/tile.h"

typedef struct {
  /* Per slot: its calls, and for the first of a pair whether the two ever differ. Zero on entry. */
  double *slot_calls;
  int32_t *is_heterozygous;
  /* Per SNP, over the slots that count: the rows with a call, then sums of the rows' weights over
   * called slots, counted alleles and heterozygous rows. */
  double *rows, *calls, *alleles, *heterozygotes;
} pg_tally;

bool pg_take_tally(pg_job *job, const pg_source *source, const pg_rows *rows,
                   const double *row_weight, const pg_tally *tally);

#endif
