#include "io/matrix.h"
#include "glue/glue.h"

PG_ROUTINE(pack_matrix) {
  SEXP counts = pg_vector(args, "counts", INTSXP, PG_ANY_LENGTH);
  const int32_t ploidy = pg_integer(args, "ploidy");
  const pg_store store = {.codec = ploidy == 1 ? PG_CODEC_PLANES : PG_CODEC_PACKED,
                          .n_slots = ploidy * Rf_nrows(counts),
                          .n_records = Rf_ncols(counts)};
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, pg_record_bytes(&store) * store.n_records));
  pg_pack_matrix(job, INTEGER(counts), &store, RAW(bytes));
  UNPROTECT(1);
  return bytes;
}

PG_ROUTINE(unpack_matrix) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  const int32_t n_rows = pg_integer(args, "n_rows");
  SEXP counts = PROTECT(Rf_allocMatrix(INTSXP, n_rows, source->n_snps));
  pg_prefer_huge_pages(INTEGER(counts), (size_t)Rf_xlength(counts) * sizeof(int32_t));
  pg_unpack_matrix(job, source, n_rows, pg_integers(args, "ploidy", n_rows), INTEGER(counts));
  UNPROTECT(1);
  return counts;
}

/* Sources with the same SNPs side by side, as PG_CODEC_PLANES. Each starts on a whole byte. */
PG_ROUTINE(join_sources) {
  SEXP parts = pg_vector(args, "parts", VECSXP, PG_ANY_LENGTH);
  const int64_t n_snps = pg_integer(args, "n_snps"), plane_bytes = pg_integer(args, "plane_bytes");
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, 2 * plane_bytes * n_snps));
  pg_prefer_huge_pages(RAW(bytes), (size_t)Rf_xlength(bytes));
  for (int64_t i = 0, start = 0; i < Rf_xlength(parts) && !pg_failed(job); i++) {
    const pg_source *source = pg_source_from(job, VECTOR_ELT(parts, i));
    if (source == NULL) break;
    const int64_t end = start + PG_CEIL_DIV(source->n_slots, 8);
    if (end > plane_bytes || source->n_snps != n_snps) Rf_error("The sources do not line up.");
    pg_copy_source(job, source, pg_integers(VECTOR_ELT(parts, i), "swapped", n_snps),
                   RAW(bytes) + start, plane_bytes);
    start = end;
  }
  UNPROTECT(1);
  return bytes;
}
