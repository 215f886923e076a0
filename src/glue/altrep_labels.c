/* SNP tables for R. A string per SNP costs more than most analyses, and few need ids or alleles,
 * so those columns are ALTREP vectors that make their strings when first asked. */
#include "glue/altrep_labels.h"

#include <string.h>

#include "io/snp_table.h"

#include <R_ext/Altrep.h>

/* A lazy column's first datum is a list of these; its second is the strings, once made. */
enum { TEXT, STARTS, FIELD, N_PARTS };

static R_altrep_class_t lazy_class;

/* Alleles are mostly one letter, and a chromosome is mostly that of the SNP before. */
static SEXP make_strings(SEXP text, SEXP starts, int32_t field) {
  const R_xlen_t n = Rf_xlength(starts);
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, n)), letters[256] = {NA_STRING}, word = NA_STRING;
  const uint8_t *bytes = RAW(text);
  const double *start = REAL(starts);
  const char *last_word = "";
  for (R_xlen_t i = 0; i < n; i++) {
    const char *label = pg_snp_label(bytes, start[i], field);
    SEXP *string = label[0] == '\0' || label[1] == '\0' ? &letters[(uint8_t)*label] : &word;
    if (string == &word ? strcmp(label, last_word) != 0 : *string == NULL)
      *string = Rf_mkCharCE(label, CE_UTF8);
    if (string == &word) last_word = label;
    SET_STRING_ELT(strings, i, *string);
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

const char **pg_labels(pg_job *job, SEXP table, const char *name, int64_t n) {
  SEXP column = pg_vector(table, name, STRSXP, n);
  const char **labels = PG_NEW(job, const char *, n);
  if (labels == NULL) return NULL;
  if (ALTREP(column) && R_altrep_inherits(column, lazy_class) &&
      Rf_isNull(R_altrep_data2(column))) {
    const uint8_t *text = RAW(part(column, TEXT));
    const double *starts = REAL(part(column, STARTS));
    const int32_t field = Rf_asInteger(part(column, FIELD));
    for (int64_t i = 0; i < n; i++)
      labels[i] = pg_snp_label(text, starts[i], field);
    return labels;
  }
  const SEXP *strings = STRING_PTR_RO(column);
  for (int64_t i = 0; i < n; i++) {
    if (i > 0 && strings[i] == strings[i - 1]) {
      labels[i] = labels[i - 1];
    } else if (strings[i] == NA_STRING) {
      labels[i] = "";
    } else {
      labels[i] = Rf_getCharCE(strings[i]) == CE_BYTES ? CHAR(strings[i])
                                                       : Rf_translateCharUTF8(strings[i]);
    }
  }
  return labels;
}
