/* qpWave and qpAdm. Indices of cells count from 0. */
#include "models/models.h"
#include "glue/glue.h"

static double *new_unknowns(SEXP list, const char *name, int64_t rows, int64_t columns) {
  double *values =
      rows == 0 ? pg_new_doubles(list, name, columns) : pg_new_matrix(list, name, rows, columns);
  for (int64_t i = 0; i < PG_MAX(rows, 1) * columns; i++)
    values[i] = NA_REAL;
  return values;
}

static int32_t *new_zeros(SEXP list, const char *name, int64_t length) {
  int32_t *values = pg_new_integers(list, name, length);
  for (int64_t i = 0; i < length; i++)
    values[i] = 0;
  return values;
}

PG_ROUTINE(fit_models) {
  pg_models models = {.n_cells = Rf_xlength(pg_element(args, "est")),
                      .n_blocks = Rf_nrows(pg_vector(args, "jackknife", REALSXP, PG_ANY_LENGTH)),
                      .n_models = Rf_xlength(pg_element(args, "a")),
                      .constrained = pg_flag(args, "constrained"),
                      .evidence = pg_double(args, "evidence")};
  const int64_t n = models.n_models, n_deviations = models.n_cells * models.n_blocks;
  models.est = pg_doubles(args, "est", models.n_cells);
  models.cell_blocks = pg_doubles(args, "n_blocks", models.n_cells);
  models.deviations[PG_JACKKNIFE] = pg_doubles(args, "jackknife", n_deviations);
  models.deviations[PG_SANDWICH] = pg_doubles(args, "sandwich", n_deviations);
  models.a = pg_integers(args, "a", n);
  models.b = pg_integers(args, "b", n);
  models.n_fits = pg_integers(args, "n_fits", n);
  pg_model_fits fits = {.most_a = pg_integer(args, "most_a"), .most_b = pg_integer(args, "most_b")};
  int64_t n_entries = 0, n_fits = 0;
  for (int64_t model = 0; model < n; model++) {
    n_entries += (int64_t)models.a[model] * models.b[model];
    n_fits += models.n_fits[model];
  }
  models.cells = pg_integers(args, "cells", n_entries);
  models.dropped = pg_integers(args, "dropped", n_fits);
  models.ranks = pg_integers(args, "ranks", n_fits);
  SEXP result = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"outcome", "culprit", "n_bound", "chisq", "statistic",
                                          "weights", "n_blocks", "se", "misfit", "rcond", ""}));
  fits.outcomes = new_zeros(result, "outcome", n_fits);
  fits.culprits = new_zeros(result, "culprit", n_fits);
  fits.n_bound = new_zeros(result, "n_bound", n_fits);
  fits.chisq = new_unknowns(result, "chisq", 0, n_fits);
  fits.statistics = new_unknowns(result, "statistic", 0, n_fits);
  fits.weights = new_unknowns(result, "weights", fits.most_a, n_fits);
  fits.n_blocks = new_unknowns(result, "n_blocks", 0, n);
  if (pg_flag(args, "in_full")) {
    fits.se = new_unknowns(result, "se", fits.most_a, n);
    fits.misfit = new_unknowns(result, "misfit", fits.most_b + 1, n);
    fits.rcond = new_unknowns(result, "rcond", 0, n);
  }
  pg_fit_models(job, &models, &fits);
  UNPROTECT(1);
  return result;
}
