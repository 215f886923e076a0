/* Points come and go as R's complex numbers, which have the layout of pg_point. */
#include "plot/labels.h"
#include "glue/glue.h"

static pg_point *points_of(SEXP list, const char *name, int64_t length) {
  return (pg_point *)COMPLEX(pg_vector(list, name, CPLXSXP, length));
}

PG_ROUTINE(place_labels) {
  const int32_t n = Rf_length(pg_element(args, "at"));
  const pg_label_layout labels = {.n_labels = n,
                                  .n_obstacles = Rf_length(pg_element(args, "obstacles")),
                                  .at = points_of(args, "at", n),
                                  .half = points_of(args, "half", n),
                                  .obstacles = points_of(args, "obstacles", PG_ANY_LENGTH),
                                  .panel = *points_of(args, "panel", 1)};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"centre", "end", "has_line", ""}));
  pg_set(result, "centre", Rf_allocVector(CPLXSXP, n));
  pg_set(result, "end", Rf_allocVector(CPLXSXP, n));
  int32_t *has_line = pg_new_flags(result, "has_line", n);
  pg_place_labels(job, &labels, points_of(result, "centre", n), points_of(result, "end", n),
                  has_line);
  UNPROTECT(1);
  return result;
}
