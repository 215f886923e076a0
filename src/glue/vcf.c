#include "glue/altrep_labels.h"
#include "glue/file.h"
#include "io/vcf_calls.h"
#include "io/vcf_genotypes.h"

PG_ROUTINE(vcf_header) {
  const pg_vcf *vcf = pg_vcf_open(job, pg_path(args, "path"));
  if (vcf == NULL) return R_NilValue;
  SEXP header = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"text", "binary", ""}));
  pg_set(header, "text", pg_vector_of(RAWSXP, vcf->header.start, pg_span_size(vcf->header)));
  pg_set(header, "binary", Rf_ScalarLogical(vcf->binary));
  UNPROTECT(1);
  return header;
}

static void set_sites(SEXP result, const pg_vcf_sites *sites) {
  pg_set(result, "pos", pg_vector_of(REALSXP, sites->positions.bytes, sites->n_snps));
  SEXP text = PROTECT(pg_vector_of(RAWSXP, sites->labels.bytes, sites->labels.size));
  SEXP starts = PROTECT(pg_vector_of(REALSXP, sites->starts.bytes, sites->n_snps));
  pg_set_snp_labels(result, text, starts);
  UNPROTECT(2);
  SEXP n_dropped = pg_set(result, "n_dropped", Rf_allocVector(REALSXP, PG_VCF_N_REASONS));
  for (int32_t reason = 0; reason < PG_VCF_N_REASONS; reason++)
    REAL(n_dropped)[reason] = (double)sites->n_dropped[reason];
  pg_set(result, "n_failed", Rf_ScalarReal((double)sites->n_failed));
  int32_t *has_key = pg_new_flags(result, "has_key", PG_VCF_N_KEYS);
  for (int32_t key = 0; key < PG_VCF_N_KEYS; key++)
    has_key[key] = (sites->keys >> key & 1) != 0;
}

static void set_flags(SEXP result, const char *name, const uint8_t *seen, int32_t n, uint8_t bit) {
  int *flags = pg_new_flags(result, name, n);
  for (int32_t i = 0; i < n; i++)
    flags[i] = (seen[i] & bit) != 0;
}

static pg_vcf_options options_from(SEXP args) {
  const double *least = pg_doubles(args, "least", 3);
  pg_vcf_options options = {.filters = {least[0], least[1], least[2], pg_flag(args, "needs_reads")},
                            .two_is_missing = pg_flag(args, "two_is_missing")};
  memcpy(options.keys, pg_integers(args, "keys", PG_VCF_N_KEYS), sizeof options.keys);
  return options;
}

PG_ROUTINE(read_vcf) {
  /* R grows its heap by a fifth at each full collection, and those took a quarter of a PCA's time.
   * One request, whose pages are never touched, grows it at once. */
  (void)Rf_allocVector(RAWSXP, (R_xlen_t)pg_double(args, "heap_bytes"));
  pg_vcf *vcf = pg_vcf_open(job, pg_path(args, "path"));
  uint8_t *seen = vcf == NULL ? NULL : PG_NEW(job, uint8_t, vcf->n_samples);
  if (seen == NULL) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(
      VECSXP, (const char *[]){"chr", "id", "pos", "a1", "a2", "n_dropped", "n_failed", "has_key",
                               "called", "unphased", "split", "diploid", ""}));
  pg_vcf_sites sites = {0};
  const pg_store_sink sink = pg_sink_from(args);
  const pg_vcf_options options = options_from(args);
  if (pg_vcf_read_genotypes(vcf, &options, sink, &sites, seen)) {
    set_sites(result, &sites);
    set_flags(result, "called", seen, vcf->n_samples, PG_CALL_HAS_1);
    set_flags(result, "unphased", seen, vcf->n_samples, PG_CALL_UNPHASED);
    set_flags(result, "split", seen, vcf->n_samples, PG_CALL_SPLIT);
    set_flags(result, "diploid", seen, vcf->n_samples, PG_CALL_DIPLOID);
  }
  UNPROTECT(1);
  return result;
}
