/* The haplotypes of short windows, as markers. */
#include "glue/glue.h"
#include "markers/census.h"
#include "markers/mark.h"
#include "markers/reserve.h"

static int32_t length_of(SEXP args, const char *name, SEXPTYPE type) {
  return Rf_length(pg_vector(args, name, type, PG_ANY_LENGTH));
}

static bool windows_from(pg_job *job, SEXP args, pg_windows *windows) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return false;
  const int32_t n_windows = length_of(args, "sizes", INTSXP);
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

PG_ROUTINE(join_reserve) {
  const int32_t k = *pg_integers(args, "k", 1), n_markers = length_of(args, "haplotypes", REALSXP);
  const int32_t n_windows = length_of(args, "n_haplotypes", INTSXP);
  const int32_t n_entries = length_of(args, "reserve", REALSXP);
  const pg_marker_axes fit = {
      n_markers, REAL(pg_vector(args, "haplotypes", REALSXP, n_markers)),
      REAL(pg_vector(args, "loadings", REALSXP, (int64_t)n_markers * (k + 1))),
      REAL(pg_vector(args, "snp_weight", REALSXP, n_markers))};
  const pg_reserve_list reserve = {
      .n_windows = n_windows,
      .n_entries = n_entries,
      .n_points = length_of(args, "shares", REALSXP) / (k + 1),
      .k = k,
      .n_listed = pg_integers(args, "n_haplotypes", n_windows),
      .n_reserve = pg_integers(args, "n_reserve", n_windows),
      .n_carriers = pg_doubles(args, "n_carriers", n_windows),
      .haplotypes = pg_doubles(args, "reserve", n_entries),
      .points = pg_integers(args, "points", n_entries),
      .shares = pg_doubles(args, "shares", PG_ANY_LENGTH),
  };
  const char *names[] = {"n_reserve", "haplotypes", "loadings", "weights", "own_gain", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const int64_t n_added =
      pg_count_reserve(job, &reserve, n_markers, pg_new_integers(result, "n_reserve", n_windows));
  if (n_added >= 0) {
    const int32_t n = n_markers + (int32_t)n_added;
    const pg_marker_axes joined = {n, pg_new_doubles(result, "haplotypes", n),
                                   pg_new_matrix(result, "loadings", k + 1, n),
                                   pg_new_doubles(result, "weights", n)};
    pg_join_reserve(job, &fit, &reserve, &joined, pg_new_doubles(result, "own_gain", k));
  }
  UNPROTECT(1);
  return result;
}
