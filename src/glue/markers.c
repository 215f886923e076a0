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
  const char *names[] = {"calls",      "complete",      "n_listed",
                         "haplotypes", "carriers",      "n_reserve",
                         "reserve",    "reserve_slots", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_census census = {
      .calls = pg_new_doubles(result, "calls", windows.n_windows),
      .complete = pg_new_integers(result, "complete", windows.n_windows),
      .listed = {.by_window = pg_new_integers(result, "n_listed", windows.n_windows)},
      .reserve = {.by_window = pg_new_integers(result, "n_reserve", windows.n_windows)},
  };
  if (pg_take_census(job, &windows, &census)) {
    const pg_haplotype_list listed = census.listed, reserve = census.reserve;
    pg_set(result, "haplotypes", pg_vector_of(REALSXP, listed.haplotypes, listed.length));
    pg_set(result, "carriers", pg_vector_of(INTSXP, listed.numbers, listed.length));
    pg_set(result, "reserve", pg_vector_of(REALSXP, reserve.haplotypes, reserve.length));
    pg_set(result, "reserve_slots", pg_vector_of(INTSXP, reserve.numbers, reserve.length));
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(mark_haplotypes) {
  pg_windows windows;
  if (!windows_from(job, args, &windows)) return R_NilValue;
  const int32_t n_windows = windows.n_windows, n_slots = windows.source->n_slots;
  SEXP haplotypes = pg_vector(args, "haplotypes", REALSXP, PG_ANY_LENGTH);
  const pg_markers markers = {
      .sizes = pg_integers(args, "sizes", n_windows),
      .starts = pg_integers(args, "marker_starts", n_windows + 1),
      .n_reserve = pg_integers(args, "n_reserve", n_windows),
      .haplotypes = REAL(haplotypes),
      .n_haplotypes = Rf_length(haplotypes),
      .n_blank = *pg_integers(args, "n_blank", 1),
  };
  const char *names[] = {"records", "frequencies", "n_carriers", "squares", "freedom", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const pg_marker_counts counts = {
      .slot_weights = pg_doubles(args, "slot_weights", n_slots),
      .frequencies = pg_new_doubles(result, "frequencies", markers.n_haplotypes),
      .n_carriers = pg_new_doubles(result, "n_carriers", n_windows),
      .squares = pg_new_doubles(result, "squares", n_slots),
      .freedom = pg_new_doubles(result, "freedom", n_slots),
  };
  const R_xlen_t stride = 2 * (R_xlen_t)PG_CEIL_DIV(n_slots, 8);
  SEXP records = pg_set(result, "records", Rf_allocVector(RAWSXP, stride * markers.n_haplotypes));
  pg_prefer_huge_pages(RAW(records), (size_t)Rf_xlength(records));
  pg_mark_haplotypes(job, &windows, &markers, RAW(records), &counts);
  UNPROTECT(1);
  return result;
}
