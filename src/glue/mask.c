#include "ancestry/phase_test.h"
#include "glue/glue.h"

static pg_trim trim_from(SEXP trim) {
  if (!pg_flag(trim, "genetic")) return (pg_trim){.size = pg_double(trim, "size")};
  return (pg_trim){pg_double(trim, "size"), pg_integers(trim, "offsets", PG_ANY_LENGTH),
                   pg_doubles(trim, "pos", PG_ANY_LENGTH), pg_doubles(trim, "cm", PG_ANY_LENGTH)};
}

static pg_sites sites_from(SEXP sites) {
  const int32_t n_snps = Rf_length(pg_element(sites, "records"));
  const int32_t n_stretches = Rf_length(pg_element(sites, "chromosomes"));
  return (pg_sites){
      .n_snps = n_snps,
      .n_stretches = n_stretches,
      .records = pg_integers(sites, "records", n_snps),
      .positions = pg_integers(sites, "positions", n_snps),
      .offsets = pg_integers(sites, "offsets", n_stretches + 1),
      .chromosomes = pg_integers(sites, "chromosomes", n_stretches),
  };
}

/* Calls are stored by users, so their offsets are checked; R derives the other indices afresh. */
static bool calls_from(pg_job *job, SEXP args, pg_haplotype_calls *calls) {
  SEXP table = pg_element(args, "tracts");
  SEXP offsets = pg_vector(args, "offsets", INTSXP, PG_ANY_LENGTH);
  SEXP homologs = pg_vector(args, "homologs", INTSXP, PG_ANY_LENGTH);
  const int64_t n = Rf_xlength(pg_element(table, "start"));
  const pg_tracts tracts = {
      .n_homologs = Rf_length(offsets) - 1,
      .n_ancestries = pg_integer(args, "n_ancestries"),
      .offsets = INTEGER(offsets),
      .start = pg_integers(table, "start", n),
      .end = pg_integers(table, "end", n),
      .ancestry = pg_integers(table, "ancestry", n),
  };
  *calls = (pg_haplotype_calls){tracts, sites_from(pg_element(args, "sites")), Rf_ncols(homologs),
                                Rf_nrows(homologs), INTEGER(homologs)};
  return pg_tracts_are_sound(&tracts, n) ||
         pg_fail(job, PG_ERROR_DATA, "The ancestry object is damaged. Read it again.");
}

PG_ROUTINE(hidden_ranges) {
  pg_haplotype_calls calls;
  if (!calls_from(job, args, &calls)) return R_NilValue;
  pg_tracts *tracts = &calls.tracts;
  tracts->kept = LOGICAL(pg_vector(args, "kept", LGLSXP, tracts->n_ancestries));
  tracts->trim = trim_from(pg_element(args, "trim"));
  tracts->min_permille = pg_integer(args, "min_permille");
  if (tracts->min_permille > 0)
    tracts->permille =
        pg_integers(pg_element(args, "tracts"), "permille", tracts->offsets[tracts->n_homologs]);
  const int64_t *offsets = pg_count_hidden(job, &calls);
  if (offsets == NULL) return R_NilValue;
  const int64_t n = offsets[calls.n_haplotypes];
  SEXP mask = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"row", "from", "to", ""}));
  const pg_ranges ranges = {pg_new_integers(mask, "row", n), pg_new_integers(mask, "from", n),
                            pg_new_integers(mask, "to", n)};
  pg_list_hidden(job, &calls, offsets, pg_integers(args, "rows", calls.n_haplotypes), ranges);
  UNPROTECT(1);
  return mask;
}

static bool test_from(pg_job *job, SEXP args, pg_phase_test *test) {
  test->samples = pg_source_from(job, pg_element(args, "samples"));
  if (test->samples == NULL || !calls_from(job, args, &test->haplotypes)) return false;
  test->ranks = pg_integers(args, "ranks", test->haplotypes.tracts.n_ancestries);
  return true;
}

PG_ROUTINE(phase_counts) {
  pg_phase_test test;
  if (!test_from(job, args, &test)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"counts", ""}));
  const int64_t n_snps = test.samples->n_snps;
  pg_phase_counts(job, &test, pg_new_doubles(result, "counts", n_snps * PG_PHASE_KINDS * 3));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(phase_agreement) {
  pg_phase_test test;
  const pg_source *references = pg_source_from(job, pg_element(args, "references"));
  if (references == NULL || !test_from(job, args, &test)) return R_NilValue;
  const int64_t n_snps = test.samples->n_snps, n_samples = test.samples->n_slots / 2;
  const int64_t n_cells = n_samples * pg_integer(args, "n_groups");
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"snp_agreement", "snp_information", "snp_squares",
                                                  "agreement", "information", "squares", ""}));
  const pg_phase_sums sums = {
      .references = references,
      .weights = pg_doubles(args, "weights", (int64_t)PG_PHASE_PAIRS * references->n_slots),
      .groups = pg_integers(args, "groups", test.haplotypes.sites.n_stretches),
      .snp_agreement = pg_new_doubles(result, "snp_agreement", n_snps),
      .snp_information = pg_new_doubles(result, "snp_information", n_snps),
      .snp_squares = pg_new_doubles(result, "snp_squares", n_snps),
      .agreement = pg_new_doubles(result, "agreement", n_cells),
      .information = pg_new_doubles(result, "information", n_cells),
      .squares = pg_new_doubles(result, "squares", n_samples),
  };
  pg_phase_agreement(job, &test, &sums);
  UNPROTECT(1);
  return result;
}
