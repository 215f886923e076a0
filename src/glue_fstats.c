/* Passes over the genotypes of a panel. Indices of populations and slots count from 0. */
#include "glue_fstats.h"

#include "fstats/direct.h"
#include "fstats/pairs.h"
#include "fstats/survey.h"

bool pg_panel_from(pg_job *job, SEXP args, pg_panel *panel) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return false;
  SEXP lengths = pg_vector(args, "block_lengths", INTSXP, PG_ANY_LENGTH);
  *panel = (pg_panel){.source = source,
                      .n_pops = pg_integer(args, "n_pops"),
                      .n_blocks = Rf_length(lengths),
                      .slot_pops = pg_integers(args, "slot_pops", source->n_slots),
                      .block_lengths = INTEGER(lengths)};
  return pg_panel_check(job, panel);
}

PG_ROUTINE(never_heterozygous) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  SEXP slot_list = pg_vector(args, "slots", INTSXP, PG_ANY_LENGTH);
  const int32_t *slots = INTEGER(slot_list), n_slots = Rf_length(slot_list);
  uint64_t *bits = PG_NEW(job, uint64_t, PG_CEIL_DIV(panel.source->n_slots, 64));
  if (bits == NULL) return R_NilValue;
  for (int32_t i = 0; i < n_slots; i++)
    bits[slots[i] / 64] |= (uint64_t)1 << (slots[i] % 64);
  if (!pg_clear_heterozygous(job, &panel, bits)) return R_NilValue;
  SEXP never = Rf_allocVector(LGLSXP, n_slots);
  for (int32_t i = 0; i < n_slots; i++)
    LOGICAL(never)[i] = pg_bit(bits, slots[i]);
  return never;
}

PG_ROUTINE(test_snps) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  const pg_snp_tests tests = {.max_missing = pg_double(args, "maxmiss"),
                              .min_maf = pg_double(args, "minmaf"),
                              .max_maf = pg_double(args, "maxmaf"),
                              .min_counts = pg_integers(args, "min_counts", panel.n_pops),
                              .outgroup = pg_integer(args, "outgroup")};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"flaws", "has_two", ""}));
  uint8_t *flaws = RAW(pg_set(result, "flaws", Rf_allocVector(RAWSXP, panel.source->n_snps)));
  int32_t *has_two = pg_new_flags(result, "has_two", panel.n_pops);
  pg_test_snps(job, &panel, &tests, flaws, has_two);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(tabulate_alleles) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"afs", "counts", ""}));
  double *frequencies = pg_new_matrix(result, "afs", panel.source->n_snps, panel.n_pops);
  double *counts = pg_new_matrix(result, "counts", panel.source->n_snps, panel.n_pops);
  pg_tabulate_alleles(job, &panel, NA_REAL, frequencies, counts);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(sum_pairs) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  const int64_t n_pairs = Rf_xlength(pg_element(args, "first"));
  pg_pairs pairs = {.statistic = (pg_pair_statistic)pg_integer(args, "statistic"),
                    .corrected = pg_flag(args, "corrected"),
                    .outgroup = pg_integer(args, "outgroup"),
                    .min_counts = pg_integers(args, "min_counts", panel.n_pops),
                    .n_pairs = n_pairs,
                    .first = pg_integers(args, "first", n_pairs),
                    .second = pg_integers(args, "second", n_pairs),
                    .unknown = NA_REAL};
  SEXP result = PROTECT(
      Rf_mkNamed(VECSXP, (const char *[]){"values", "n_snps", "numerators", "denominators", ""}));
  pairs.values = pg_new_matrix(result, "values", n_pairs, panel.n_blocks);
  if (pg_flag(args, "with_counts")) {
    pairs.n_snps = pg_new_matrix(result, "n_snps", n_pairs, panel.n_blocks);
    if (pairs.statistic == PG_PAIR_FST) {
      pairs.numerators = pg_new_matrix(result, "numerators", n_pairs, panel.n_blocks);
      pairs.denominators = pg_new_matrix(result, "denominators", n_pairs, panel.n_blocks);
    }
  }
  pg_sum_pairs(job, &panel, &pairs);
  UNPROTECT(1);
  return result;
}

static pg_sides sides_from(SEXP side, int64_t n_rows) {
  const int64_t n = Rf_xlength(pg_element(side, "pops")) / 2;
  return (pg_sides){(int32_t)n, pg_integers(side, "pops", 2 * n),
                    pg_integers(side, "of_rows", n_rows)};
}

PG_ROUTINE(sum_direct) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  const int64_t n_rows = pg_integer(args, "n_rows");
  pg_direct direct = {.statistic = (pg_direct_statistic)pg_integer(args, "statistic"),
                      .poly_only = pg_integer(args, "poly_only"),
                      .correction = pg_integer(args, "correction"),
                      .count_skipped = pg_flag(args, "count_skipped"),
                      .n_rows = n_rows,
                      .left = sides_from(pg_element(args, "left"), n_rows),
                      .right = sides_from(pg_element(args, "right"), n_rows)};
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"numerators", "denominators", "n_snps", ""}));
  direct.numerators = pg_new_matrix(result, "numerators", n_rows, panel.n_blocks);
  direct.n_snps = pg_new_matrix(result, "n_snps", n_rows, panel.n_blocks);
  direct.denominators = direct.statistic == PG_DIRECT_F4
                            ? REAL(pg_set(result, "denominators", pg_element(result, "n_snps")))
                            : pg_new_matrix(result, "denominators", n_rows, panel.n_blocks);
  pg_sum_direct(job, &panel, &direct);
  UNPROTECT(1);
  return result;
}
