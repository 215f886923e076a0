#include "io/cells.h"
#include "glue/glue.h"

static void fill_columns(const pg_cells *cells, SEXP columns) {
  const char *text = (const char *)cells->text.bytes;
  const double *number = (const double *)cells->numbers.bytes;
  for (int64_t row = 0; row < cells->n_rows; row++) {
    for (int32_t i = 0; cells->kinds[i] != '\0'; i++) {
      SEXP column = VECTOR_ELT(columns, i);
      if (cells->kinds[i] != 't') {
        REAL(column)[row] = *number++;
        continue;
      }
      SEXP above = STRING_ELT(column, PG_MAX(0, row - 1));
      SET_STRING_ELT(column, row, strcmp(text, CHAR(above)) ? Rf_mkCharCE(text, CE_UTF8) : above);
      text += strlen(text) + 1;
    }
  }
}

/* The columns of all files, one file after another, and the number of rows of each. */
PG_ROUTINE(read_cells) {
  SEXP files = pg_vector(args, "files", VECSXP, PG_ANY_LENGTH);
  const int32_t n_files = Rf_length(files);
  pg_cells cells = {.kinds = pg_path(args, "kinds")};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"sizes", "columns", ""}));
  double *sizes = pg_new_doubles(result, "sizes", n_files);
  for (int32_t i = 0; i < n_files && !pg_failed(job); i++) {
    SEXP file = VECTOR_ELT(files, i);
    const int64_t before = cells.n_rows;
    pg_cells_read(job, &cells, pg_path(file, "path"), *pg_path(file, "separator"));
    sizes[i] = (double)(cells.n_rows - before);
    if (i % 64 == 63) pg_progress(job, (double)i / n_files);
  }
  if (!pg_failed(job)) {
    SEXP columns = pg_set(result, "columns", Rf_allocVector(VECSXP, (R_xlen_t)strlen(cells.kinds)));
    for (int32_t i = 0; cells.kinds[i] != '\0'; i++)
      SET_VECTOR_ELT(columns, i,
                     Rf_allocVector(cells.kinds[i] == 't' ? STRSXP : REALSXP, cells.n_rows));
    fill_columns(&cells, columns);
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(read_whole_numbers) {
  pg_buffer numbers = {0};
  if (!pg_whole_numbers_read(job, &numbers, pg_path(args, "path"), *pg_path(args, "separator")))
    return R_NilValue;
  return pg_vector_of(INTSXP, numbers.bytes, numbers.size / (int64_t)sizeof(int32_t));
}
