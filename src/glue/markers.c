/* The haplotypes of short windows, as markers. */
#include "glue/glue.h"
#include "markers/census.h"
#include "markers/mark.h"

static bool windows_from(pg_job *job, SEXP args, pg_windows *windows) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return false;
  const int32_t n_windows = Rf_length(pg_vector(args, "sizes", INTSXP, PG_ANY_LENGTH));
  *windows = (pg_windows){source, n_windows, pg_integers(args, "starts", n_windows + 1),
                          pg_integers(args, "places", source->n_snps),
                          pg_integers(args, "swapped", source->n_snps)};
  return pg_windows_check(job, windows);
}

PG_ROUTINE(count_haplotypes) {
  pg_windows windows;
  if (!windows_from(job, args, &windows)) return R_NilValue;
  const char *names[] = {"calls", "complete", "n_listed", "haplotypes", "carriers", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_census census = {
      .calls = pg_new_doubles(result, "calls", windows.n_windows),
      .complete = pg_new_integers(result, "complete", windows.n_windows),
      .n_listed = pg_new_integers(result, "n_listed", windows.n_windows),
  };
  if (pg_take_census(job, &windows, &census)) {
    pg_set(result, "haplotypes", pg_vector_of(REALSXP, census.haplotypes, census.length));
    pg_set(result, "carriers", pg_vector_of(INTSXP, census.carriers, census.length));
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(mark_haplotypes) {
  pg_windows windows;
  if (!windows_from(job, args, &windows)) return R_NilValue;
  SEXP haplotypes = pg_vector(args, "haplotypes", REALSXP, PG_ANY_LENGTH);
  const pg_markers markers = {pg_integers(args, "sizes", windows.n_windows),
                              pg_integers(args, "marker_starts", windows.n_windows + 1),
                              REAL(haplotypes), Rf_length(haplotypes),
                              *pg_integers(args, "n_blank", 1)};
  const R_xlen_t stride = 2 * (R_xlen_t)PG_CEIL_DIV(windows.source->n_slots, 8);
  SEXP records = PROTECT(Rf_allocVector(RAWSXP, stride * markers.n_haplotypes));
  pg_prefer_huge_pages(RAW(records), (size_t)Rf_xlength(records));
  pg_mark_haplotypes(job, &windows, &markers, RAW(records));
  UNPROTECT(1);
  return records;
}
