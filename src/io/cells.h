/* The leading columns of narrow text tables, such as lists of tracts. */
#ifndef PG_IO_CELLS_H
#define PG_IO_CELLS_H

#include "io/byte_buffer.h"

/* Zero it and set `kinds`. Cells are stored row after row; absent ones count as empty. */
typedef struct {
  const char *kinds; /* by column: 't' for text, 'n' for a number, 'p' for a position */
  int64_t n_rows;
  pg_buffer text;    /* C strings, without quotes or surrounding blanks */
  pg_buffer numbers; /* doubles: NaN for a cell that starts like no number, -Inf for a bad one */
} pg_cells;

/* Appends a file's rows, apart from those with only empty cells. A space as the separator stands
 * for any run of blanks. */
bool pg_cells_read(pg_job *job, pg_cells *cells, const char *path, char separator);

/* Appends every whole number in a file, as int32_t. Blanks and the separator part them. */
bool pg_whole_numbers_read(pg_job *job, pg_buffer *numbers, const char *path, char separator);

#endif
