/* Passes over the genotypes of a grouping. Indices of populations and slots count from 0. */
#include "glue/fstats.h"

#include <string.h>

#include "fstats/direct.h"
#include "fstats/filters.h"
#include "fstats/pairs.h"
#include "fstats/ploidy.h"

/* From flags, slots by parts of the genome, to the bits of pg_grouping. */
static bool find_joined(pg_job *job, SEXP flags, pg_grouping *grouping) {
  const int64_t n_slots = grouping->source->n_slots, words = PG_CEIL_DIV(n_slots, 64);
  const int64_t n_parts = Rf_xlength(flags) / PG_MAX(n_slots, 1);
  uint64_t *joined = PG_NEW(job, uint64_t, (n_parts * words));
  if (joined == NULL) return false;
  for (int64_t part = 0; part < n_parts; part++) {
    const int32_t *is_joined = LOGICAL(flags) + part * n_slots;
    for (int64_t slot = 0; slot < n_slots - 1; slot++)
      joined[part * words + slot / 64] |= (uint64_t)(is_joined[slot] == 1) << (slot % 64);
  }
  for (int32_t block = 0; block < grouping->n_blocks; block++) {
    const int32_t part = grouping->block_parts[block];
    if (part < 0 || part >= n_parts) return pg_fail_damaged(job);
  }
  grouping->joined = joined;
  return true;
}

bool pg_grouping_from(pg_job *job, SEXP args, pg_grouping *grouping) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return false;
  SEXP lengths = pg_vector(args, "block_lengths", INTSXP, PG_ANY_LENGTH);
  *grouping = (pg_grouping){.source = source,
                            .n_pops = pg_integer(args, "n_pops"),
                            .n_blocks = Rf_length(lengths),
                            .slot_pops = pg_integers(args, "slot_pops", source->n_slots),
                            .block_lengths = INTEGER(lengths)};
  if (!Rf_isNull(pg_element(args, "joined"))) {
    grouping->block_parts = pg_integers(args, "block_parts", grouping->n_blocks);
    grouping->ignores_halves = pg_flag(args, "ignores_halves");
    if (!find_joined(job, pg_vector(args, "joined", LGLSXP, PG_ANY_LENGTH), grouping)) return false;
  }
  return pg_grouping_check(job, grouping);
}

static void set_counts(SEXP list, const char *name, const int64_t *counts, int64_t rows,
                       int64_t columns) {
  double *values = pg_new_matrix(list, name, rows, columns);
  for (int64_t i = 0; i < rows * columns; i++)
    values[i] = (double)counts[i];
}

/* As pg_integers(), for positions among `n` things. */
static const int32_t *positions_from(SEXP list, const char *name, int64_t length, int64_t n) {
  const int32_t *positions = pg_integers(list, name, length);
  for (int64_t i = 0; i < length; i++)
    if (positions[i] < 0 || positions[i] >= n) Rf_error("`%s` names no population.", name);
  return positions;
}

PG_ROUTINE(count_heterozygotes) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const int64_t n_slots = grouping.source->n_slots;
  int64_t *slots = PG_NEW(job, int64_t, (PG_N_SLOT_COUNTS * n_slots));
  if (slots == NULL) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"slots", "pops", ""}));
  double *pops =
      pg_new_matrix(result, "pops", (int64_t)PG_N_POP_SUMS * grouping.n_pops, grouping.n_blocks);
  pg_count_heterozygotes(job, &grouping, slots, pops);
  set_counts(result, "slots", slots, n_slots, PG_N_SLOT_COUNTS);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(test_snps) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const pg_snp_tests tests = {.max_missing = pg_double(args, "maxmiss"),
                              .min_maf = pg_double(args, "minmaf"),
                              .max_maf = pg_double(args, "maxmaf"),
                              .needs_two = pg_integers(args, "needs_two", grouping.n_pops),
                              .must_have = pg_integers(args, "must_have", grouping.n_pops),
                              .outgroup = pg_integer(args, "outgroup"),
                              .finds_uniform = pg_flag(args, "finds_uniform")};
  const int64_t n_sums = (int64_t)PG_N_COVERAGES * grouping.n_pops;
  int64_t *coverage = PG_NEW(job, int64_t, n_sums + 1);
  if (coverage == NULL) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"flaws", "coverage", "draws", ""}));
  uint8_t *flaws = RAW(pg_set(result, "flaws", Rf_allocVector(RAWSXP, grouping.source->n_snps)));
  pg_test_snps(job, &grouping, &tests, flaws, coverage);
  set_counts(result, "coverage", coverage, PG_N_COVERAGES, grouping.n_pops);
  pg_set(result, "draws", Rf_ScalarReal((double)coverage[n_sums]));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(tabulate_alleles) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"afs", "counts", ""}));
  double *frequencies = pg_new_matrix(result, "afs", grouping.source->n_snps, grouping.n_pops);
  double *counts = pg_new_matrix(result, "counts", grouping.source->n_snps, grouping.n_pops);
  pg_tabulate_alleles(job, &grouping, NA_REAL, frequencies, counts);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(sum_pairs) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const int64_t n_pairs = Rf_xlength(pg_element(args, "first"));
  pg_pop_pairs pairs = {.statistic = (pg_pair_statistic)pg_integer(args, "statistic"),
                        .corrected = pg_flag(args, "corrected"),
                        .outgroup = pg_integer(args, "outgroup"),
                        .min_counts = pg_integers(args, "min_counts", grouping.n_pops),
                        .n_pairs = n_pairs,
                        .first = positions_from(args, "first", n_pairs, grouping.n_pops),
                        .second = positions_from(args, "second", n_pairs, grouping.n_pops),
                        .unknown = NA_REAL};
  SEXP result = PROTECT(Rf_mkNamed(
      VECSXP, (const char *[]){"values", "n_snps", "numerators", "denominators", "levels", ""}));
  if (pg_flag(args, "as_means")) {
    pairs.values = pg_new_matrix(result, "values", n_pairs, grouping.n_blocks);
  } else {
    pairs.n_snps = pg_new_matrix(result, "n_snps", n_pairs, grouping.n_blocks);
    pairs.numerators = pg_new_matrix(result, "numerators", n_pairs, grouping.n_blocks);
    if (pairs.statistic == PG_PAIR_FST)
      pairs.denominators = pg_new_matrix(result, "denominators", n_pairs, grouping.n_blocks);
  }
  pg_centring centring = {.n_anchors = pg_integer(args, "n_anchors")};
  if (centring.n_anchors > 0) {
    const int64_t n_pilots = (int64_t)centring.n_anchors * grouping.n_pops * grouping.n_blocks;
    const int64_t n_levels = pg_n_levels(grouping.n_pops);
    if (!Rf_isNull(pg_element(args, "pilot"))) centring.pilot = pg_doubles(args, "pilot", n_pilots);
    centring.levels = pg_new_matrix(result, "levels", n_levels, grouping.n_blocks);
    memset(centring.levels, 0, (size_t)(n_levels * grouping.n_blocks) * sizeof(double));
    pairs.centring = &centring;
  }
  pg_sum_pairs(job, &grouping, &pairs);
  UNPROTECT(1);
  return result;
}

static pg_sides sides_from(SEXP side, int64_t n_rows, int32_t n_pops) {
  const int64_t n = Rf_xlength(pg_element(side, "pops")) / 2;
  return (pg_sides){(int32_t)n, positions_from(side, "pops", 2 * n, n_pops),
                    positions_from(side, "of_rows", n_rows, n)};
}

PG_ROUTINE(sum_direct) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const int64_t n_rows = pg_integer(args, "n_rows");
  pg_direct direct = {.statistic = (pg_direct_statistic)pg_integer(args, "statistic"),
                      .poly_only = pg_integer(args, "poly_only"),
                      .correction = pg_integer(args, "correction"),
                      .count_skipped = pg_flag(args, "count_skipped"),
                      .n_rows = n_rows,
                      .left = sides_from(pg_element(args, "left"), n_rows, grouping.n_pops),
                      .right = sides_from(pg_element(args, "right"), n_rows, grouping.n_pops)};
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"numerators", "denominators", "n_snps", ""}));
  direct.numerators = pg_new_matrix(result, "numerators", n_rows, grouping.n_blocks);
  direct.n_snps = pg_new_matrix(result, "n_snps", n_rows, grouping.n_blocks);
  if (direct.statistic != PG_DIRECT_F4)
    direct.denominators = pg_new_matrix(result, "denominators", n_rows, grouping.n_blocks);
  pg_sum_direct(job, &grouping, &direct);
  UNPROTECT(1);
  return result;
}
