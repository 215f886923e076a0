#include "glue/glue.h"

static pg_store store_from(SEXP description, int32_t n_slots) {
  pg_store store = {
      .codec = (pg_codec)pg_integer(description, "codec"),
      .offset = (int64_t)pg_double(description, "offset"),
      .stride = (int64_t)pg_double(description, "stride"),
      .n_slots = pg_integer(description, "n_slots"),
      .n_records = pg_integer(description, "n_records"),
      .slots = pg_integers(description, "slots", n_slots),
  };
  if (Rf_isNull(pg_element(description, "path"))) {
    SEXP bytes = pg_vector(description, "bytes", RAWSXP, PG_ANY_LENGTH);
    store.bytes = RAW(bytes);
    store.size = Rf_xlength(bytes);
  } else {
    store.path = pg_path(description, "path");
    store.size = (int64_t)pg_double(description, "size");
  }
  return store;
}

const pg_source *pg_source_from(pg_job *job, SEXP description) {
  SEXP store_list = pg_vector(description, "stores", VECSXP, PG_ANY_LENGTH);
  SEXP records = pg_vector(description, "records", INTSXP, PG_ANY_LENGTH);
  SEXP toggles = pg_vector(description, "toggle_records", INTSXP, PG_ANY_LENGTH);
  pg_source *source = PG_NEW(job, pg_source, 1);
  pg_store *stores = PG_NEW(job, pg_store, Rf_length(store_list));
  if (source == NULL || stores == NULL) return NULL;
  *source = (pg_source){
      .n_stores = Rf_length(store_list),
      .n_slots = pg_integer(description, "n_slots"),
      .n_snps = Rf_length(records),
      .stores = stores,
      .records = INTEGER(records),
      .mask = {Rf_xlength(toggles), INTEGER(toggles),
               pg_integers(description, "toggle_slots", Rf_xlength(toggles))},
  };
  for (int32_t i = 0; i < source->n_stores; i++)
    stores[i] = store_from(VECTOR_ELT(store_list, i), source->n_slots);
  return pg_source_check(job, source) ? source : NULL;
}
