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

PG_ROUTINE(copy_source) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  const pg_store store = {.codec = PG_CODEC_PLANES, .n_slots = source->n_slots};
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, pg_record_bytes(&store) * source->n_snps));
  pg_prefer_huge_pages(RAW(bytes), (size_t)Rf_xlength(bytes));
  pg_copy_source(job, source, RAW(bytes));
  UNPROTECT(1);
  return bytes;
}
