/* Whole files for R: their bytes, their checksums, and their packed records. */
#include <zlib.h>

#include "glue/file.h"
#include "io/byte_stream.h"
#include "io/store_file.h"

#include <R_ext/Altrep.h>

enum { READ_BYTES = 1 << 17, MAX_TEXT_BYTES = 1 << 30 };

/* Unlike R's gzfile(), this notices a compressed file that is cut short. */
PG_ROUTINE(read_bytes) {
  const char *path = pg_path(args, "path");
  pg_stream *stream = pg_stream_open(job, path);
  pg_buffer text = {0};
  while (stream != NULL && pg_stream_append(stream, &text, READ_BYTES)) {
    if (text.size > MAX_TEXT_BYTES)
      pg_fail(job, PG_ERROR_LIMIT, "'%s' has over 1 GB of text. Is it the right file?", path);
    pg_progress(job, pg_stream_fraction(stream));
  }
  return pg_failed(job) ? R_NilValue : pg_vector_of(RAWSXP, text.bytes, text.size);
}

/* The CRC of up to `length` bytes from each of `starts`. */
PG_ROUTINE(hash_file) {
  const pg_store store = {.path = pg_path(args, "path"), .size = (int64_t)pg_double(args, "size")};
  SEXP starts = pg_vector(args, "starts", REALSXP, PG_ANY_LENGTH);
  const int64_t length = (int64_t)pg_double(args, "length"), n = Rf_xlength(starts);
  pg_store_file *file = PG_NEW(job, pg_store_file, 1);
  uint8_t *bytes = PG_NEW(job, uint8_t, length);
  if (pg_failed(job)) return R_NilValue;
  *file = PG_NO_STORE_FILE(job);
  if (!pg_defer(job, pg_store_close, file) || !pg_store_open(file, &store)) return R_NilValue;
  uLong hash = 0;
  for (int64_t i = 0; i < n; i++) {
    const int64_t start = (int64_t)REAL(starts)[i], n_bytes = PG_MIN(length, store.size - start);
    if (!pg_store_read(file, start, n_bytes, bytes)) return R_NilValue;
    hash = crc32(hash, bytes, (uInt)n_bytes);
    pg_progress(job, (double)i / (double)n);
  }
  return pg_store_unchanged(file) ? Rf_ScalarReal((double)hash) : R_NilValue;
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

/* A number that an R function computes when it is first read, as it is by saveRDS(). It is saved
 * as a plain number. Its first datum is the function, and then the number. */
static R_altrep_class_t deferred_class;

static R_xlen_t deferred_length(SEXP number) {
  (void)number;
  return 1;
}

static void *deferred_pointer(SEXP number, Rboolean writable) {
  (void)writable;
  if (Rf_isFunction(R_altrep_data1(number))) {
    SEXP call = PROTECT(Rf_lang1(R_altrep_data1(number)));
    R_set_altrep_data1(number, Rf_ScalarReal(Rf_asReal(Rf_eval(call, R_BaseEnv))));
    UNPROTECT(1);
  }
  return REAL(R_altrep_data1(number));
}

void pg_register_deferred_numbers(DllInfo *dll) {
  deferred_class = R_make_altreal_class("deferred_number", "popgeom", dll);
  R_set_altrep_Length_method(deferred_class, deferred_length);
  R_set_altvec_Dataptr_method(deferred_class, deferred_pointer);
}

PG_ROUTINE(deferred_number) {
  (void)job;
  return R_new_altrep(deferred_class, pg_vector(args, "compute", CLOSXP, PG_ANY_LENGTH),
                      R_NilValue);
}
