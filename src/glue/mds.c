#include "f2pca/mds.h"
#include "glue/glue.h"

PG_ROUTINE(symmetrise) {
  (void)job;
  const int32_t n = pg_integer(args, "n");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"f2", "clash", ""}));
  double *f2 = pg_new_matrix(result, "f2", n, n);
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
  pg_set(result, "values", pg_vector_of(REALSXP, mds.values, n));
  pg_mds_scores(&mds, pg_new_matrix(result, "scores", n, n - 1));
  pg_mds_clipped(&mds, pg_new_matrix(result, "clipped", n, mds.n_negative));
  UNPROTECT(1);
  return result;
}
