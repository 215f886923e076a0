/* SNP tables: reading and joining them, and comparing their sites and alleles. */
#include <string.h>

#include "glue/altrep_labels.h"
#include "io/alleles.h"
#include "io/site_pairs.h"
#include "io/snp_file.h"

/* Gives the list's vector this length, and keeps as many of its values as fit. */
static void *resized(SEXP list, const char *name, SEXPTYPE type, int64_t length) {
  SEXP old = pg_element(list, name);
  const bool is_new = Rf_isNull(old) || Rf_xlength(old) != length;
  SEXP vector = is_new ? Rf_allocVector(type, length) : old;
  void *values = type == RAWSXP ? (void *)RAW(vector) : (void *)REAL(vector);
  if (!is_new) return values;
  const size_t width = type == RAWSXP ? 1 : sizeof(double);
  const size_t kept = (size_t)PG_MIN(length, Rf_xlength(old)) * width;
  pg_prefer_huge_pages(values, (size_t)length * width);
  if (kept > 0) memcpy(values, DATAPTR_RO(old), kept);
  pg_set(list, name, vector);
  return values;
}

static void resize_table(pg_snp_table *table) {
  table->text = resized(table->owner, "text", RAWSXP, table->text_room);
  table->starts = resized(table->owner, "starts", REALSXP, table->snp_room);
  table->cm = resized(table->owner, "cm", REALSXP, table->snp_room);
  table->pos = resized(table->owner, "pos", REALSXP, table->snp_room);
}

/* The caller protects its `owner`, which becomes the result. */
static pg_snp_table new_table(SEXP args) {
  const int64_t n_expected = (int64_t)pg_double(args, "n_expected");
  const char *names[] = {"chr",  "id",       "cm",   "pos",    "a1", "a2",
                         "hash", "symbolic", "text", "starts", ""};
  return (pg_snp_table){.resize = resize_table,
                        .owner = Rf_mkNamed(VECSXP, names),
                        .unknown = NA_REAL,
                        .n_expected = n_expected};
}

static void finish_table(pg_snp_table *table) {
  pg_snp_table_finish(table);
  pg_set_snp_labels(table->owner, pg_element(table->owner, "text"),
                    pg_element(table->owner, "starts"));
}

PG_ROUTINE(read_snp_file) {
  pg_snp_table table = new_table(args);
  SEXP result = PROTECT(table.owner);
  uint32_t hash = 0;
  const pg_snp_format format = (pg_snp_format)pg_integer(args, "format");
  if (pg_snp_file_read(job, pg_path(args, "path"), format, &table, &hash)) finish_table(&table);
  if (table.has_symbolic && !pg_failed(job))
    pg_flag_symbolic(&table, pg_new_flags(result, "symbolic", table.n_snps));
  pg_set(result, "hash", Rf_ScalarReal(hash));
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(bind_snps) {
  static const char *const names[PG_SNP_LABELS] = {"chr", "id", "a1", "a2"};
  SEXP parts = pg_vector(args, "tables", VECSXP, PG_ANY_LENGTH);
  pg_snp_table table = new_table(args);
  SEXP result = PROTECT(table.owner);
  for (R_xlen_t i = 0; i < Rf_xlength(parts) && !pg_failed(job); i++) {
    SEXP snps = VECTOR_ELT(parts, i);
    const int64_t n = Rf_xlength(pg_element(snps, "pos"));
    const char **labels[PG_SNP_LABELS];
    for (int32_t kind = 0; kind < PG_SNP_LABELS; kind++)
      labels[kind] = pg_labels(job, snps, names[kind], n);
    if (!pg_failed(job))
      pg_snp_table_append(&table, labels, pg_doubles(snps, "cm", n), pg_doubles(snps, "pos", n), n);
    for (int32_t kind = 0; kind < PG_SNP_LABELS; kind++)
      pg_free(job, (void *)labels[kind]);
  }
  finish_table(&table);
  UNPROTECT(1);
  return result;
}

/* Whether `x` and `y`, which are equally long, hold the same labels. */
PG_ROUTINE(same_labels) {
  const int64_t n = Rf_xlength(pg_element(args, "x"));
  const char **x = pg_labels(job, args, "x", n), **y = pg_labels(job, args, "y", n);
  return Rf_ScalarLogical(!pg_failed(job) && pg_same_labels(x, y, n));
}

/* The rows `x` and `y` of every pair of equal sites. `y` is sorted, and came from `y_rows`. */
PG_ROUTINE(pair_sites) {
  const int64_t n_x = Rf_xlength(pg_element(args, "x")), n_y = Rf_xlength(pg_element(args, "y"));
  const pg_site_lists sites = {pg_doubles(args, "x", n_x), pg_doubles(args, "y", n_y),
                               pg_integers(args, "y_rows", n_y), n_x, n_y};
  SEXP pairs = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"x", "y", ""}));
  const int64_t n = pg_pair_sites(&sites, NULL, NULL);
  pg_pair_sites(&sites, pg_new_integers(pairs, "x", n), pg_new_integers(pairs, "y", n));
  UNPROTECT(1);
  (void)job;
  return pairs;
}

/* Each SNP's pg_base_pair(), or NA. */
PG_ROUTINE(allele_codes) {
  const int64_t n = Rf_xlength(pg_element(args, "a1"));
  const char **a1 = pg_labels(job, args, "a1", n), **a2 = pg_labels(job, args, "a2", n);
  if (pg_failed(job)) return R_NilValue;
  SEXP codes = Rf_allocVector(INTSXP, n);
  int32_t *code = INTEGER(codes);
  for (int64_t i = 0; i < n; i++) {
    const int32_t pair = pg_base_pair(a1[i], a2[i]);
    code[i] = pair < 0 ? NA_INTEGER : pair;
  }
  return codes;
}

PG_ROUTINE(hash_ids) {
  (void)job;
  SEXP ids = pg_vector(args, "ids", STRSXP, PG_ANY_LENGTH);
  uint32_t hash = 0;
  for (R_xlen_t i = 0; i < Rf_xlength(ids); i++)
    hash = pg_hash_list(
        hash, pg_hash_id(CHAR(STRING_ELT(ids, i)), (size_t)Rf_length(STRING_ELT(ids, i))));
  return Rf_ScalarReal(hash);
}
