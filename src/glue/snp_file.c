/* SNP tables for R. A string per SNP costs more than most analyses, and few need ids or alleles,
 * so those columns are ALTREP vectors that make their strings when first asked. */
#include <string.h>

#include "glue/snp_file.h"
#include "io/alleles.h"
#include "io/site_pairs.h"
#include "io/snp_file.h"

#include <R_ext/Altrep.h>

/* A lazy column's first datum is a list of these; its second is the strings, once made. */
enum { TEXT, STARTS, FIELD, N_PARTS };

static R_altrep_class_t lazy_class;

static const char *label_at(const uint8_t *text, double start, int32_t field) {
  const char *label = (const char *)text + (int64_t)start;
  for (; field > 0; label++)
    field -= *label == '\0';
  return label;
}

/* Alleles are mostly one letter, and a chromosome is mostly that of the SNP before. */
static SEXP make_strings(SEXP text, SEXP starts, int32_t field) {
  const R_xlen_t n = Rf_xlength(starts);
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, n)), letters[256] = {NA_STRING}, word = NA_STRING;
  const uint8_t *bytes = RAW(text);
  const double *start = REAL(starts);
  const char *last_word = "";
  for (R_xlen_t i = 0; i < n; i++) {
    const char *label = label_at(bytes, start[i], field);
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
      labels[i] = label_at(text, starts[i], field);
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

static void flag_symbolic(const pg_snp_table *table) {
  int32_t *symbolic = pg_new_flags(table->owner, "symbolic", table->n_snps);
  const uint8_t *text = RAW(pg_element(table->owner, "text"));
  for (int64_t i = 0; i < table->n_snps; i++) {
    const char *a1 = label_at(text, table->starts[i], 2), *a2 = a1 + strlen(a1) + 1;
    symbolic[i] = pg_is_symbolic(a1, a2 - a1 - 1) || pg_is_symbolic(a2, (int64_t)strlen(a2));
  }
}

PG_ROUTINE(read_snp_file) {
  pg_snp_table table = new_table(args);
  SEXP result = PROTECT(table.owner);
  uint32_t hash = 0;
  const pg_snp_format format = (pg_snp_format)pg_integer(args, "format");
  if (pg_snp_file_read(job, pg_path(args, "path"), format, &table, &hash)) finish_table(&table);
  if (table.has_symbolic && !pg_failed(job)) flag_symbolic(&table);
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
  bool same = !pg_failed(job);
  for (int64_t i = 0; i < n && same; i++)
    same = x[i] == y[i] || strcmp(x[i], y[i]) == 0;
  return Rf_ScalarLogical(same);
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

/* For each SNP, 4 * a1 + a2 with A, C, G and T as 0 to 3; NA unless both are one of those. */
PG_ROUTINE(allele_codes) {
  static const uint8_t from_one[256] = {['A'] = 1, ['C'] = 2, ['G'] = 3, ['T'] = 4};
  const int64_t n = Rf_xlength(pg_element(args, "a1"));
  const char **a1 = pg_labels(job, args, "a1", n), **a2 = pg_labels(job, args, "a2", n);
  if (pg_failed(job)) return R_NilValue;
  SEXP codes = Rf_allocVector(INTSXP, n);
  int32_t *code = INTEGER(codes);
  for (int64_t i = 0; i < n; i++) {
    const int32_t first = from_one[(uint8_t)a1[i][0]], second = from_one[(uint8_t)a2[i][0]];
    const bool are_bases = first > 0 && second > 0 && a1[i][1] == '\0' && a2[i][1] == '\0';
    code[i] = are_bases ? 4 * (first - 1) + second - 1 : NA_INTEGER;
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
