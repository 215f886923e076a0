#include "glue.h"
#include "pca/mds.h"
#include "pca/propagate.h"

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

PG_ROUTINE(block_means) {
  SEXP values = pg_vector(args, "values", REALSXP, PG_ANY_LENGTH);
  SEXP weights = pg_vector(args, "weights", REALSXP, PG_ANY_LENGTH);
  const int32_t n_blocks = Rf_length(weights);
  SEXP means = PROTECT(Rf_allocVector(REALSXP, Rf_xlength(values) / PG_MAX(n_blocks, 1)));
  pg_block_means(job, REAL_RO(values), Rf_xlength(means), REAL_RO(weights), n_blocks, REAL(means));
  UNPROTECT(1);
  return means;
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

PG_ROUTINE(propagate) {
  SEXP deviations = pg_vector(args, "deviations", REALSXP, PG_ANY_LENGTH);
  SEXP slopes = pg_vector(args, "slopes", REALSXP, PG_ANY_LENGTH);
  const int32_t n_pops = pg_integer(args, "n_pops");
  const pg_propagation input = {.n_pops = n_pops,
                                .n_blocks = Rf_nrows(deviations),
                                .n_products = Rf_ncols(slopes),
                                .n_rows = Rf_nrows(slopes),
                                .deviations = REAL(deviations),
                                .columns = pg_integers(args, "columns", (int64_t)n_pops * n_pops),
                                .quartets = pg_integers(args, "quartets", 4 * Rf_xlength(slopes)),
                                .slopes = REAL(slopes)};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"se", "first", ""}));
  double *se = pg_new_doubles(result, "se", input.n_rows);
  pg_propagate(job, &input, se, pg_new_doubles(result, "first", input.n_rows));
  UNPROTECT(1);
  return result;
}
