/* From the hidden tracts of rows to the mask of a source. */
#ifndef PG_IO_TOGGLES_H
#define PG_IO_TOGGLES_H

#include "io/source.h"

/* Row `rows[i]`, counted from 1, is hidden at the records [from[i], to[i]). */
typedef struct {
  int64_t n;
  const int32_t *rows, *from, *to;
} pg_hidden_tracts;

/* Sets the mask of a source whose slots belong, in order, to `n_rows` rows of one or two
 * each. The job owns the mask. False, with the job failed, if the tracts or rows do not fit. */
bool pg_source_hide(pg_job *job, pg_source *source, const pg_hidden_tracts *tracts,
                    const int32_t *slots_by_row, int32_t n_rows);

#endif
