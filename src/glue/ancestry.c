#include <string.h>

#include "ancestry/calls.h"
#include "ancestry/posterior.h"
#include "glue/glue.h"

enum { FILES_PER_THREAD = 3 };

static pg_calls_layout layout_from(SEXP layout) {
  return (pg_calls_layout){
      .path = pg_path(layout, "path"),
      .separator = *pg_path(layout, "separator"),
      .skip = pg_integer(layout, "skip"),
      .n_leading = pg_integer(layout, "n_leading"),
      .n_positions = pg_integer(layout, "n_positions"),
      .n_columns = pg_integer(layout, "n_columns"),
      .n_classes = pg_integer(layout, "n_classes"),
      .transposed = pg_flag(layout, "transposed"),
  };
}

static SEXP runs_of(pg_job *job, pg_calls *calls) {
  SEXP result = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"n_rows", "labels", "first_rows", "numbers", "sizes",
                                          "first", "last", "code", "permille", ""}));
  *pg_new_integers(result, "n_rows", 1) = (int32_t)calls->n_rows;
  SEXP labels = pg_set(result, "labels", Rf_allocVector(STRSXP, calls->n_groups));
  int32_t *first_rows = pg_new_integers(result, "first_rows", calls->n_groups);
  for (int64_t i = 0; i < calls->n_groups; i++) {
    SET_STRING_ELT(labels, i, Rf_mkCharCE(pg_calls_group(calls, i)->label, CE_UTF8));
    first_rows[i] = pg_calls_group(calls, i)->first_row + 1;
  }
  const int32_t n_numbers = PG_MAX(0, calls->layout.n_leading - 1);
  SEXP numbers = pg_set(result, "numbers", Rf_allocMatrix(REALSXP, n_numbers, (int)calls->n_rows));
  if (Rf_xlength(numbers) > 0)
    memcpy(REAL(numbers), calls->numbers.bytes, (size_t)Rf_xlength(numbers) * sizeof(double));
  const pg_runs runs = {
      .sizes = pg_new_integers(result, "sizes", pg_calls_homologs(calls)),
      .first = pg_new_integers(result, "first", calls->n_changes),
      .last = pg_new_integers(result, "last", calls->n_changes),
      .code = pg_new_integers(result, "code", calls->n_changes),
      .permille =
          calls->layout.n_classes ? pg_new_integers(result, "permille", calls->n_changes) : NULL,
  };
  pg_calls_runs(job, calls, &runs);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(read_runs) {
  SEXP layouts = pg_vector(args, "layouts", VECSXP, PG_ANY_LENGTH);
  const int32_t n_files = Rf_length(layouts);
  const int32_t batch = FILES_PER_THREAD * job->threads;
  pg_calls *tables = PG_NEW(job, pg_calls, n_files);
  if (tables == NULL) return R_NilValue;
  SEXP result = PROTECT(Rf_allocVector(VECSXP, n_files));
  for (int32_t first = 0; first < n_files; first += batch) {
    const int32_t end = PG_MIN(n_files, first + batch);
    for (int32_t i = first; i < end; i++)
      tables[i].layout = layout_from(VECTOR_ELT(layouts, i));
    if (!pg_calls_read(job, tables + first, end - first, (double)first / n_files)) break;
    for (int32_t i = first; i < end; i++)
      SET_VECTOR_ELT(result, i, runs_of(job, &tables[i]));
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(as_permille) {
  (void)job;
  SEXP posteriors = pg_vector(args, "posteriors", REALSXP, PG_ANY_LENGTH);
  const double *posterior = REAL(posteriors);
  SEXP result = Rf_allocVector(INTSXP, Rf_xlength(posteriors));
  for (int32_t *to = INTEGER(result), *end = to + Rf_xlength(result); to < end; posterior++)
    *to++ = pg_is_probability(*posterior) ? pg_permille(*posterior) : NA_INTEGER;
  return result;
}
