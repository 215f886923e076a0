#include "io/allele_text.h"
#include "glue/glue.h"

static SEXP allele_name(const uint8_t *allele) {
  return *allele == '\0' ? NA_STRING : Rf_mkCharLen((const char *)allele, 1);
}

PG_ROUTINE(read_allele_text) {
  SEXP paths = pg_vector(args, "paths", STRSXP, PG_ANY_LENGTH);
  pg_allele_text text = {
      .n_files = Rf_length(paths),
      .files = PG_NEW(job, pg_lines *, Rf_length(paths)),
      .n_haplotypes = pg_integers(args, "n_haplotypes", Rf_length(paths)),
      .has_markers = pg_flag(args, "has_markers"),
  };
  for (int32_t i = 0; i < text.n_files && !pg_failed(job); i++)
    text.files[i] = pg_lines_open(job, Rf_translateChar(STRING_ELT(paths, i)));
  if (!pg_allele_text_read(job, &text)) return R_NilValue;

  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"bytes", "id", "a1", "a2", ""}));
  pg_set(result, "bytes", pg_vector_of(RAWSXP, text.records.bytes, text.records.size));
  SEXP ids = pg_set(result, "id", Rf_allocVector(STRSXP, text.n_snps));
  SEXP a1 = pg_set(result, "a1", Rf_allocVector(STRSXP, text.n_snps));
  SEXP a2 = pg_set(result, "a2", Rf_allocVector(STRSXP, text.n_snps));
  const char *id = (const char *)text.ids.bytes;
  for (int64_t snp = 0; snp < text.n_snps; snp++, id += strlen(id) + 1) {
    SET_STRING_ELT(ids, snp, *id == '\0' ? NA_STRING : Rf_mkCharCE(id, CE_UTF8));
    SET_STRING_ELT(a1, snp, allele_name(text.alleles.bytes + 2 * snp));
    SET_STRING_ELT(a2, snp, allele_name(text.alleles.bytes + 2 * snp + 1));
  }
  UNPROTECT(1);
  return result;
}
