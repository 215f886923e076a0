#include <string.h>

#include "glue.h"
#include "pca/mds.h"
#include "pca/propagate.h"

PG_ROUTINE(symmetrise) {
  (void)job;
  const int32_t n = pg_integer(args, "n");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"f2", "clash", ""}));
  double *f2 = REAL(pg_set(result, "f2", Rf_allocMatrix(REALSXP, n, n)));
  const int64_t clash = pg_symmetrise(n, pg_doubles(args, "cells", (int64_t)n * n),
                                      pg_double(args, "tolerance"), NA_REAL, f2);
  pg_set(result, "clash", Rf_ScalarReal((double)clash + 1));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(mds) {
  const int32_t n = pg_integer(args, "n");
  pg_mds mds;
  if (!pg_mds_fit(job, n, pg_doubles(args, "f2", (int64_t)n * n), &mds)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"values", "scores", "clipped", ""}));
  memcpy(REAL(pg_set(result, "values", Rf_allocVector(REALSXP, n))), mds.values,
         sizeof(double) * (size_t)n);
  pg_mds_scores(&mds, REAL(pg_set(result, "scores", Rf_allocMatrix(REALSXP, n, n - 1))));
  pg_mds_clipped(&mds, REAL(pg_set(result, "clipped", Rf_allocMatrix(REALSXP, n, mds.n_negative))));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(propagate) {
  SEXP deviations = pg_vector(args, "deviations", REALSXP, PG_ANY_LENGTH);
  SEXP slopes = pg_vector(args, "slopes", REALSXP, PG_ANY_LENGTH);
  const pg_propagation input = {.n_pops = pg_integer(args, "n_pops"),
                                .n_blocks = Rf_nrows(deviations),
                                .n_products = Rf_ncols(slopes),
                                .n_rows = Rf_nrows(slopes),
                                .deviations = REAL(deviations),
                                .quartets = pg_integers(args, "quartets", 4 * Rf_xlength(slopes)),
                                .slopes = REAL(slopes)};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"se", "first", ""}));
  double *se = pg_new_doubles(result, "se", input.n_rows);
  pg_propagate(job, &input, se, pg_new_doubles(result, "first", input.n_rows));
  UNPROTECT(1);
  return result;
}
