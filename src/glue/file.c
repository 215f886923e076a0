/* Whole files for R: their bytes, their checksums, and their packed records. */
#include "glue/file.h"
#include "io/whole_file.h"

PG_ROUTINE(read_bytes) {
  pg_buffer text = {0};
  if (!pg_read_whole(job, pg_path(args, "path"), &text)) return R_NilValue;
  return pg_vector_of(RAWSXP, text.bytes, text.size);
}

PG_ROUTINE(hash_file) {
  const pg_store store = {.path = pg_path(args, "path"), .size = (int64_t)pg_double(args, "size")};
  SEXP starts = pg_vector(args, "starts", REALSXP, PG_ANY_LENGTH);
  const pg_stretches stretches = {REAL(starts), Rf_xlength(starts),
                                  (int64_t)pg_double(args, "length")};
  uint32_t hash = 0;
  return pg_hash_file(job, &store, stretches, &hash) ? Rf_ScalarReal(hash) : R_NilValue;
}

/* Calls keep(codec, n_slots, n_records, bytes) in R. */
static bool hand_to_r(void *keep, const pg_store *store) {
  SEXP codec = PROTECT(Rf_ScalarInteger((int32_t)store->codec + 1));
  SEXP n_slots = PROTECT(Rf_ScalarInteger(store->n_slots));
  SEXP n_records = PROTECT(Rf_ScalarInteger(store->n_records));
  SEXP bytes = PROTECT(pg_vector_of(RAWSXP, store->bytes, store->size));
  Rf_eval(PROTECT(Rf_lang5(keep, codec, n_slots, n_records, bytes)), R_BaseEnv);
  UNPROTECT(5);
  return true;
}

pg_store_sink pg_sink_from(SEXP args) {
  return (pg_store_sink){hand_to_r, pg_vector(args, "keep", CLOSXP, PG_ANY_LENGTH)};
}
