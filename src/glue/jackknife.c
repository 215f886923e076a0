/* Blocks, and estimates from values by block. Indices of rows and columns count from 0. */
#include "fstats/jackknife.h"
#include "f2pca/propagate.h"
#include "fstats/blocks.h"
#include "glue/glue.h"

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

PG_ROUTINE(find_map_ranges) {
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

/* What R's new_block_sums() describes. */
static pg_block_sums block_sums_from(SEXP args) {
  SEXP numerators = pg_vector(args, "numerators", REALSXP, PG_ANY_LENGTH);
  SEXP lengths = pg_vector(args, "lengths", REALSXP, PG_ANY_LENGTH);
  const int64_t size = Rf_xlength(numerators);
  pg_block_sums sums = {.n_cells = size / PG_MAX(Rf_length(lengths), 1),
                        .n_blocks = Rf_length(lengths),
                        .numerators = REAL_RO(numerators),
                        .lengths = REAL_RO(lengths)};
  if (!Rf_isNull(pg_element(args, "n_snps"))) {
    sums.n_snps = pg_doubles(args, "n_snps", size);
    sums.denominators = pg_doubles(args, "denominators", size);
  }
  return sums;
}

static pg_terms terms_from(SEXP args) {
  SEXP cells = pg_vector(args, "cells", INTSXP, PG_ANY_LENGTH);
  return (pg_terms){Rf_nrows(cells), Rf_ncols(cells), INTEGER(cells),
                    pg_doubles(args, "factors", Rf_ncols(cells))};
}

PG_ROUTINE(leave_one_out) {
  const pg_block_sums sums = block_sums_from(args);
  SEXP chosen = pg_vector(args, "chosen", INTSXP, PG_ANY_LENGTH);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"replicates", ""}));
  double *replicates = pg_new_matrix(result, "replicates", sums.n_blocks, Rf_length(chosen));
  pg_leave_one_out(job, &sums, INTEGER(chosen), Rf_length(chosen), replicates);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(even_out) {
  const pg_block_sums sums = block_sums_from(args);
  const pg_terms terms = terms_from(args);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"values", ""}));
  pg_even_out(job, &sums, pg_doubles(args, "scales", sums.n_cells), &terms,
              pg_new_matrix(result, "values", terms.n_rows, sums.n_blocks));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(total_sums) {
  const pg_block_sums sums = block_sums_from(args);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"est", "n_snps", "n_blocks", ""}));
  double *est = pg_new_doubles(result, "est", sums.n_cells);
  double *n_snps = pg_new_doubles(result, "n_snps", sums.n_cells);
  pg_total_sums(job, &sums, est, n_snps, pg_new_doubles(result, "n_blocks", sums.n_cells));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(gram_perturbations) {
  SEXP vectors = pg_vector(args, "vectors", REALSXP, PG_ANY_LENGTH);
  const int64_t n = Rf_nrows(vectors);
  const pg_perturbation input = {.n_pops = (int32_t)n,
                                 .n_vectors = Rf_ncols(vectors),
                                 .f2 = pg_doubles(args, "f2", n * n),
                                 .vectors = REAL_RO(vectors),
                                 .blocks = block_values_from(args)};
  pg_doubles(args, "values", n * n * input.blocks.n_blocks); /* checks its length */
  SEXP products =
      PROTECT(Rf_alloc3DArray(REALSXP, input.n_pops, input.blocks.n_blocks, input.n_vectors));
  pg_gram_perturbations(job, &input, REAL(products));
  UNPROTECT(1);
  return products;
}

PG_ROUTINE(jackknife) {
  SEXP replicates = pg_vector(args, "replicates", REALSXP, PG_ANY_LENGTH);
  pg_replicates input = {.terms = terms_from(args),
                         .n_blocks = Rf_nrows(replicates),
                         .values = REAL_RO(replicates),
                         .allows_tracts = pg_flag(args, "allows_tracts")};
  const int64_t n_rows = input.terms.n_rows;
  input.has_own_weights = Rf_isMatrix(pg_element(args, "weights"));
  input.weights =
      pg_doubles(args, "weights", input.n_blocks * (input.has_own_weights ? n_rows : 1));
  if (!Rf_isNull(pg_element(args, "whole"))) input.whole = pg_doubles(args, "whole", n_rows);
  SEXP result = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"est", "se", "n_blocks", "n_snps", "deviations", ""}));
  pg_estimates estimates = {.est = pg_new_doubles(result, "est", n_rows)};
  estimates.se = pg_new_doubles(result, "se", n_rows);
  estimates.n_blocks = pg_new_doubles(result, "n_blocks", n_rows);
  estimates.n_snps = pg_new_doubles(result, "n_snps", n_rows);
  if (pg_flag(args, "with_deviations"))
    estimates.deviations = pg_new_matrix(result, "deviations", input.n_blocks, n_rows);
  pg_jackknife(job, &input, &estimates);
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
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"se", "parts", ""}));
  pg_propagated errors = {.se = pg_new_doubles(result, "se", input.n_rows)};
  errors.parts = pg_new_matrix(result, "parts", input.n_rows, input.n_products);
  pg_propagate(job, &input, &errors);
  UNPROTECT(1);
  return result;
}
