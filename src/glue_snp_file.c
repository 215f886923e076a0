/* SNP tables for R. A string per SNP costs more than most analyses, and few need ids or alleles,
 * so those columns are ALTREP vectors that make their strings when first asked. */
#include <string.h>

#include "glue_snp_file.h"
#include "io/snp_file.h"

#include <R_ext/Altrep.h>

/* A lazy column's first datum is a list of these; its second is the strings, once made. */
enum { TEXT, STARTS, FIELD, N_PARTS };

static R_altrep_class_t lazy_class;

static SEXP make_strings(SEXP text, SEXP starts, int32_t field) {
  const R_xlen_t n = Rf_xlength(starts);
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, n)), string = NA_STRING;
  const char *bytes = (const char *)RAW(text), *previous = "";
  const double *start = REAL(starts);
  for (R_xlen_t i = 0; i < n; i++) {
    const char *value = bytes + (int64_t)start[i];
    for (int32_t skipped = 0; skipped < field; skipped++)
      value += strlen(value) + 1;
    if (strcmp(value, previous) != 0) string = *value ? Rf_mkCharCE(value, CE_UTF8) : NA_STRING;
    SET_STRING_ELT(strings, i, string);
    previous = value;
  }
  UNPROTECT(1);
  return strings;
}

static SEXP lazy_column(SEXP text, SEXP starts, int32_t field) {
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, N_PARTS));
  SET_VECTOR_ELT(parts, TEXT, text);
  SET_VECTOR_ELT(parts, STARTS, starts);
  SET_VECTOR_ELT(parts, FIELD, Rf_ScalarInteger(field));
  SEXP column = R_new_altrep(lazy_class, parts, R_NilValue);
  UNPROTECT(1);
  return column;
}

static SEXP part(SEXP column, int32_t which) {
  return VECTOR_ELT(R_altrep_data1(column), which);
}

static SEXP strings_of(SEXP column) {
  if (Rf_isNull(R_altrep_data2(column))) {
    const int32_t field = Rf_asInteger(part(column, FIELD));
    R_set_altrep_data2(column, make_strings(part(column, TEXT), part(column, STARTS), field));
  }
  return R_altrep_data2(column);
}

static R_xlen_t lazy_length(SEXP column) {
  return Rf_xlength(part(column, STARTS));
}

static void *lazy_pointer(SEXP column, Rboolean writable) {
  (void)writable;
  return (void *)STRING_PTR_RO(strings_of(column));
}

static SEXP lazy_element(SEXP column, R_xlen_t i) {
  return STRING_ELT(strings_of(column), i);
}

static void set_lazy_element(SEXP column, R_xlen_t i, SEXP value) {
  PROTECT(value);
  SET_STRING_ELT(strings_of(column), i, value);
  UNPROTECT(1);
}

/* A subset stays lazy. NULL leaves the job to R. */
static SEXP lazy_subset(SEXP column, SEXP index, SEXP call) {
  (void)call;
  if (!Rf_isNull(R_altrep_data2(column)) || TYPEOF(index) != INTSXP) return NULL;
  const R_xlen_t n = Rf_xlength(index), length = lazy_length(column);
  const int32_t *positions = INTEGER(index);
  for (R_xlen_t i = 0; i < n; i++) {
    if (positions[i] < 1 || positions[i] > length) return NULL;
  }
  SEXP starts = PROTECT(Rf_allocVector(REALSXP, n));
  const double *from = REAL(part(column, STARTS));
  double *to = REAL(starts);
  for (R_xlen_t i = 0; i < n; i++)
    to[i] = from[positions[i] - 1];
  SEXP subset = lazy_column(part(column, TEXT), starts, Rf_asInteger(part(column, FIELD)));
  UNPROTECT(1);
  return subset;
}

void pg_register_snp_columns(DllInfo *dll) {
  lazy_class = R_make_altstring_class("snp_column", "popgeom", dll);
  R_set_altrep_Length_method(lazy_class, lazy_length);
  R_set_altvec_Dataptr_method(lazy_class, lazy_pointer);
  R_set_altvec_Extract_subset_method(lazy_class, lazy_subset);
  R_set_altstring_Elt_method(lazy_class, lazy_element);
  R_set_altstring_Set_elt_method(lazy_class, set_lazy_element);
}

void pg_set_snp_labels(SEXP result, SEXP text, SEXP starts) {
  pg_set(result, "chr", make_strings(text, starts, 0));
  pg_set(result, "id", lazy_column(text, starts, 1));
  pg_set(result, "a1", lazy_column(text, starts, 2));
  pg_set(result, "a2", lazy_column(text, starts, 3));
}

/* Cuts a column of the result to the SNPs found, and spells unknown as R does. */
static SEXP finish_numbers(SEXP result, const char *name, int64_t n) {
  SEXP column = pg_element(result, name);
  if (Rf_xlength(column) != n) column = pg_set(result, name, Rf_xlengthgets(column, n));
  for (double *value = REAL(column), *end = value + n; value < end; value++) {
    if (ISNAN(*value)) *value = NA_REAL;
  }
  return column;
}

PG_ROUTINE(read_snp_file) {
  pg_snp_table table;
  if (!pg_snp_file_measure(job, pg_path(args, "path"), &table)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(
      VECSXP, (const char *[]){"chr", "id", "cm", "pos", "a1", "a2", "hash", "starts", ""}));
  table.cm = REAL(pg_set(result, "cm", Rf_allocVector(REALSXP, table.n_snps)));
  table.pos = REAL(pg_set(result, "pos", Rf_allocVector(REALSXP, table.n_snps)));
  table.starts = REAL(pg_set(result, "starts", Rf_allocVector(REALSXP, table.n_snps)));
  table.text = PG_NEW(job, char, table.text_bytes);
  if (table.text != NULL &&
      pg_snp_file_parse(job, pg_path(args, "path"), pg_flag(args, "id_first"), &table)) {
    SEXP text = PROTECT(pg_vector_of(RAWSXP, table.text, table.text_bytes));
    finish_numbers(result, "cm", table.n_snps);
    finish_numbers(result, "pos", table.n_snps);
    SEXP starts = finish_numbers(result, "starts", table.n_snps);
    pg_set_snp_labels(result, text, starts);
    pg_set(result, "hash", Rf_ScalarReal(table.id_hash));
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(hash_ids) {
  (void)job;
  SEXP ids = pg_vector(args, "ids", STRSXP, PG_ANY_LENGTH);
  uint32_t hash = 0;
  for (R_xlen_t i = 0; i < Rf_xlength(ids); i++)
    hash = pg_hash_id(hash, CHAR(STRING_ELT(ids, i)), (size_t)Rf_length(STRING_ELT(ids, i)));
  return Rf_ScalarReal(hash);
}
