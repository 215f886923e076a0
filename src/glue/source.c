#include "glue/glue.h"
#include "io/toggles.h"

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

static bool add_mask(pg_job *job, SEXP description, pg_source *source) {
  SEXP mask = pg_element(description, "mask");
  const int64_t n = Rf_xlength(pg_element(mask, "row"));
  if (n == 0) return true;
  SEXP slots = pg_vector(description, "slots_by_row", INTSXP, PG_ANY_LENGTH);
  const pg_hidden_tracts tracts = {n, pg_integers(mask, "row", n), pg_integers(mask, "from", n),
                                   pg_integers(mask, "to", n)};
  return pg_source_hide(job, source, &tracts, INTEGER(slots), Rf_length(slots));
}

static bool fill_source(pg_job *job, SEXP description, pg_source *source);

/* NOLINTNEXTLINE(misc-no-recursion): a part of a join is a source. */
static const pg_join *join_from(pg_job *job, SEXP description, int32_t n_slots) {
  SEXP part_list = pg_vector(description, "parts", VECSXP, PG_ANY_LENGTH);
  pg_join *join = PG_NEW(job, pg_join, 1);
  pg_part *parts = PG_NEW(job, pg_part, Rf_length(part_list));
  if (join == NULL || parts == NULL) return NULL;
  *join = (pg_join){.n_parts = Rf_length(part_list),
                    .n_records = pg_integer(description, "n_records"),
                    .parts = parts,
                    .slots = pg_integers(description, "slots", n_slots)};
  for (int32_t i = 0; i < join->n_parts; i++) {
    SEXP part = VECTOR_ELT(part_list, i);
    if (!fill_source(job, part, &parts[i].source)) return NULL;
    if (!Rf_isNull(pg_element(part, "swapped")))
      parts[i].swapped = RAW(pg_vector(part, "swapped", RAWSXP, join->n_records));
  }
  return join;
}

/* NOLINTNEXTLINE(misc-no-recursion): a part of a join is a source. */
static bool fill_source(pg_job *job, SEXP description, pg_source *source) {
  SEXP store_list = pg_vector(description, "stores", VECSXP, PG_ANY_LENGTH);
  SEXP records = pg_vector(description, "records", INTSXP, PG_ANY_LENGTH);
  pg_store *stores = PG_NEW(job, pg_store, Rf_length(store_list));
  if (stores == NULL) return false;
  *source = (pg_source){
      .n_stores = Rf_length(store_list),
      .n_slots = pg_integer(description, "n_slots"),
      .n_snps = Rf_length(records),
      .stores = stores,
      .records = INTEGER(records),
  };
  for (int32_t i = 0; i < source->n_stores; i++)
    stores[i] = store_from(VECTOR_ELT(store_list, i), source->n_slots);
  SEXP join = pg_element(description, "join");
  if (!Rf_isNull(join)) source->join = join_from(job, join, source->n_slots);
  return !pg_failed(job) && add_mask(job, description, source);
}

const pg_source *pg_source_from(pg_job *job, SEXP description) {
  pg_source *source = PG_NEW(job, pg_source, 1);
  if (source == NULL || !fill_source(job, description, source)) return NULL;
  return pg_source_check(job, source) ? source : NULL;
}
