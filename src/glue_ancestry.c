#include <string.h>

#include "glue.h"
#include "io/calls.h"
#include "io/tracts.h"

enum { FILES_PER_THREAD = 3, ROWS_PER_THREAD = 4096 };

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
    SET_STRING_ELT(labels, i, Rf_mkCharCE(calls->groups[i].label, CE_UTF8));
    first_rows[i] = calls->groups[i].first_row + 1;
  }
  const int32_t n_numbers = PG_MAX(0, calls->layout.n_leading - 1);
  SEXP numbers = pg_set(result, "numbers", Rf_allocMatrix(REALSXP, n_numbers, (int)calls->n_rows));
  if (Rf_xlength(numbers) > 0)
    memcpy(REAL(numbers), calls->numbers, (size_t)Rf_xlength(numbers) * sizeof(double));
  const pg_runs runs = {
      .sizes = pg_new_integers(result, "sizes", pg_calls_strands(calls)),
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

static bool read_together(pg_job *job, pg_calls *tables, int32_t n, double progress) {
  for (bool finished = false; !finished && !pg_failed(job);) {
    finished = true;
    PG_OMP(parallel for schedule(dynamic) reduction(&& : finished) num_threads(pg_threads(job, n)))
    for (int32_t i = 0; i < n; i++)
      finished = pg_calls_advance(job, &tables[i]) && tables[i].finished && finished;
    pg_progress(job, progress);
  }
  return !pg_failed(job);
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
    if (!read_together(job, tables + first, end - first, (double)first / n_files)) break;
    for (int32_t i = first; i < end; i++)
      SET_VECTOR_ELT(result, i, runs_of(job, &tables[i]));
  }
  UNPROTECT(1);
  return result;
}

static pg_trim trim_from(SEXP trim) {
  if (!pg_flag(trim, "genetic")) return (pg_trim){.size = pg_double(trim, "size")};
  return (pg_trim){pg_double(trim, "size"), pg_integers(trim, "offsets", PG_ANY_LENGTH),
                   pg_doubles(trim, "pos", PG_ANY_LENGTH), pg_doubles(trim, "cm", PG_ANY_LENGTH)};
}

/* Calls are stored by users, so their offsets are checked; R derives the other indices afresh. */
static bool tracts_from(pg_job *job, SEXP args, pg_tracts *tracts) {
  SEXP table = pg_element(args, "tracts");
  SEXP offsets = pg_vector(args, "offsets", INTSXP, PG_ANY_LENGTH);
  SEXP kept = pg_vector(args, "kept", LGLSXP, PG_ANY_LENGTH);
  const int64_t n = Rf_xlength(pg_element(table, "start"));
  const int32_t min_permille = pg_integer(args, "min_permille");
  *tracts = (pg_tracts){
      .n_strands = Rf_length(offsets) - 1,
      .n_ancestries = Rf_length(kept),
      .offsets = INTEGER(offsets),
      .start = pg_integers(table, "start", n),
      .end = pg_integers(table, "end", n),
      .ancestry = pg_integers(table, "ancestry", n),
      .permille = min_permille > 0 ? pg_integers(table, "permille", n) : NULL,
      .kept = LOGICAL(kept),
      .min_permille = min_permille,
      .trim = trim_from(pg_element(args, "trim")),
  };
  bool sound = tracts->offsets[tracts->n_strands] == n;
  for (int32_t i = 0; i < tracts->n_strands; i++)
    sound &= tracts->offsets[i] <= tracts->offsets[i + 1];
  return sound || pg_fail(job, PG_ERROR_DATA, "The ancestry object is damaged. Read it again.");
}

static pg_sites sites_from(SEXP sites) {
  const int32_t n_snps = Rf_length(pg_element(sites, "records"));
  const int32_t n_stretches = Rf_length(pg_element(sites, "chromosomes"));
  return (pg_sites){
      .n_snps = n_snps,
      .n_stretches = n_stretches,
      .records = pg_integers(sites, "records", n_snps),
      .positions = pg_integers(sites, "positions", n_snps),
      .offsets = pg_integers(sites, "offsets", n_stretches + 1),
      .chromosomes = pg_integers(sites, "chromosomes", n_stretches),
  };
}

/* `strands` is a chromosomes-by-rows matrix. The first pass counts ranges, the second writes them.
 */
PG_ROUTINE(hidden_ranges) {
  pg_tracts tracts;
  const pg_sites sites = sites_from(pg_element(args, "sites"));
  SEXP strand_matrix = pg_vector(args, "strands", INTSXP, PG_ANY_LENGTH);
  const int32_t n_rows = Rf_ncols(strand_matrix), *strands = INTEGER(strand_matrix);
  const int32_t *rows = pg_integers(args, "rows", n_rows);
  const int64_t n_chromosomes = Rf_nrows(strand_matrix);
  int64_t *offsets = PG_NEW(job, int64_t, n_rows + 1LL);
  if (offsets == NULL || !tracts_from(job, args, &tracts)) return R_NilValue;

  PG_OMP(parallel for schedule(static) num_threads(pg_threads(job, n_rows / ROWS_PER_THREAD)))
  for (int32_t i = 0; i < n_rows; i++)
    offsets[i + 1] = pg_hidden_ranges(&tracts, &sites, strands + i * n_chromosomes, NULL, NULL);
  for (int32_t i = 0; i < n_rows; i++)
    offsets[i + 1] += offsets[i];
  pg_progress(job, 0.5);

  SEXP mask = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"row", "from", "to", ""}));
  int32_t *row = pg_new_integers(mask, "row", offsets[n_rows]);
  int32_t *from = pg_new_integers(mask, "from", offsets[n_rows]);
  int32_t *to = pg_new_integers(mask, "to", offsets[n_rows]);
  PG_OMP(parallel for schedule(static) num_threads(pg_threads(job, n_rows / ROWS_PER_THREAD)))
  for (int32_t i = 0; i < n_rows; i++) {
    pg_hidden_ranges(&tracts, &sites, strands + i * n_chromosomes, from + offsets[i],
                     to + offsets[i]);
    for (int64_t range = offsets[i]; range < offsets[i + 1]; range++)
      row[range] = rows[i];
  }
  UNPROTECT(1);
  return mask;
}
