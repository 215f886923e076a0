/* Blocks, and estimates from values by block. Indices of rows and columns count from 0. */
#include "fstats/blocks.h"
#include "fstats/jackknife.h"
#include "glue.h"
#include "pca/propagate.h"

/* For each string, the number of its run of identical strings, from 1. */
PG_ROUTINE(number_runs) {
  (void)job;
  SEXP labels = pg_vector(args, "labels", STRSXP, PG_ANY_LENGTH);
  const SEXP *strings = STRING_PTR_RO(labels);
  const int32_t n = Rf_length(labels);
  SEXP result = Rf_allocVector(INTSXP, n);
  int32_t *runs = INTEGER(result);
  for (int32_t i = 0; i < n; i++)
    runs[i] = i == 0 ? 1 : runs[i - 1] + (strings[i] != strings[i - 1]);
  return result;
}

PG_ROUTINE(survey_map) {
  (void)job;
  SEXP codes = pg_vector(args, "chromosomes", INTSXP, PG_ANY_LENGTH);
  const int32_t *chromosomes = INTEGER(codes), n_snps = Rf_length(codes);
  const int32_t n = pg_integer(args, "n_chromosomes");
  const double *pos = pg_doubles(args, "pos", n_snps), *cm = pg_doubles(args, "cm", n_snps);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"pos", "cm", "sorted", ""}));
  double *pos_range = pg_new_matrix(result, "pos", n, 2);
  double *cm_range = pg_new_matrix(result, "cm", n, 2);
  pg_find_ranges(pos, chromosomes, n_snps, n, pos_range, pos_range + n);
  pg_find_ranges(cm, chromosomes, n_snps, n, cm_range, cm_range + n);
  pg_set(result, "sorted", Rf_ScalarLogical(pg_in_map_order(chromosomes, pos, cm, n_snps)));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(cut_blocks) {
  SEXP snps = pg_vector(args, "snps", INTSXP, PG_ANY_LENGTH);
  SEXP chromosomes = pg_vector(args, "chromosomes", INTSXP, PG_ANY_LENGTH);
  int32_t *lengths = PG_NEW(job, int32_t, Rf_length(snps));
  if (lengths == NULL) return R_NilValue;
  const int32_t n_blocks = pg_cut_blocks(INTEGER(snps), Rf_length(snps), INTEGER(chromosomes),
                                         pg_doubles(args, "coordinates", Rf_xlength(chromosomes)),
                                         pg_doubles(args, "widths", PG_ANY_LENGTH), lengths);
  return pg_vector_of(INTSXP, lengths, n_blocks);
}

/* What R's block_values() describes. */
static pg_block_values block_values_from(SEXP args) {
  SEXP values = pg_vector(args, "values", REALSXP, PG_ANY_LENGTH);
  SEXP weights = pg_vector(args, "weights", REALSXP, PG_ANY_LENGTH);
  const int32_t n_blocks = Rf_length(weights);
  return (pg_block_values){REAL_RO(values), REAL_RO(weights),
                           Rf_xlength(values) / PG_MAX(n_blocks, 1), n_blocks};
}

PG_ROUTINE(block_means) {
  const pg_block_values blocks = block_values_from(args);
  SEXP means = Rf_allocVector(REALSXP, blocks.n_rows);
  pg_block_means(job, &blocks, REAL(means));
  return means;
}

PG_ROUTINE(leave_one_out) {
  const pg_block_values blocks = block_values_from(args);
  SEXP rows = pg_vector(args, "rows", INTSXP, PG_ANY_LENGTH);
  SEXP means = PROTECT(Rf_allocMatrix(REALSXP, blocks.n_blocks, Rf_length(rows)));
  pg_leave_one_out(job, &blocks, INTEGER(rows), Rf_length(rows), REAL(means));
  UNPROTECT(1);
  return means;
}

PG_ROUTINE(find_pushes) {
  SEXP vectors = pg_vector(args, "vectors", REALSXP, PG_ANY_LENGTH);
  const int64_t n = Rf_nrows(vectors);
  const pg_pushes input = {.n_pops = (int32_t)n,
                           .n_vectors = Rf_ncols(vectors),
                           .f2 = pg_doubles(args, "f2", n * n),
                           .vectors = REAL_RO(vectors),
                           .blocks = block_values_from(args)};
  pg_doubles(args, "values", n * n * input.blocks.n_blocks); /* checks its length */
  SEXP pushes =
      PROTECT(Rf_alloc3DArray(REALSXP, input.n_pops, input.blocks.n_blocks, input.n_vectors));
  pg_find_pushes(job, &input, REAL(pushes));
  UNPROTECT(1);
  return pushes;
}

static SEXP new_estimates(int64_t n_rows, pg_estimates *estimates) {
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"est", "se", "n_blocks", "n_snps", ""}));
  estimates->est = REAL(pg_set(list, "est", Rf_allocVector(REALSXP, n_rows)));
  estimates->se = REAL(pg_set(list, "se", Rf_allocVector(REALSXP, n_rows)));
  estimates->n_blocks = REAL(pg_set(list, "n_blocks", Rf_allocVector(REALSXP, n_rows)));
  estimates->n_snps = REAL(pg_set(list, "n_snps", Rf_allocVector(REALSXP, n_rows)));
  UNPROTECT(1);
  return list;
}

PG_ROUTINE(estimate_contrasts) {
  SEXP replicates = pg_vector(args, "replicates", REALSXP, PG_ANY_LENGTH);
  SEXP columns = pg_vector(args, "columns", INTSXP, PG_ANY_LENGTH);
  const bool is_jackknife = !Rf_isNull(pg_element(args, "weights"));
  const pg_contrasts contrasts = {
      .n_rows = Rf_nrows(columns),
      .n_terms = Rf_ncols(columns),
      .n_replicates = Rf_nrows(replicates),
      .columns = INTEGER(columns),
      .factors = pg_doubles(args, "factors", Rf_ncols(columns)),
      .replicates = REAL(replicates),
      .weights = is_jackknife ? pg_doubles(args, "weights", Rf_nrows(replicates)) : NULL};
  pg_estimates estimates;
  SEXP result = PROTECT(new_estimates(contrasts.n_rows, &estimates));
  pg_estimate_contrasts(job, &contrasts, &estimates);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(estimate_ratios) {
  SEXP weights = pg_vector(args, "n_snps", REALSXP, PG_ANY_LENGTH);
  const pg_ratios ratios = {.n_rows = Rf_nrows(weights),
                            .n_blocks = Rf_ncols(weights),
                            .numerators = pg_doubles(args, "numerators", Rf_xlength(weights)),
                            .denominators = pg_doubles(args, "denominators", Rf_xlength(weights)),
                            .weights = REAL(weights)};
  pg_estimates estimates;
  SEXP result = PROTECT(new_estimates(ratios.n_rows, &estimates));
  pg_estimate_ratios(job, &ratios, &estimates);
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
  pg_propagate(job, &input, &(pg_propagated){se, pg_new_doubles(result, "first", input.n_rows)});
  UNPROTECT(1);
  return result;
}
