#include "glue/glue.h"

#include <string.h>
#include <time.h>

#include "base/simd.h"

typedef struct {
  pg_job job;
  pg_routine routine;
  SEXP settings, args;
  time_t last_report;
} running_call;

static R_xlen_t index_of(SEXP list, const char *name) {
  SEXP names = TYPEOF(list) == VECSXP ? Rf_getAttrib(list, R_NamesSymbol) : R_NilValue;
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return i;
  }
  return -1;
}

SEXP pg_element(SEXP list, const char *name) {
  const R_xlen_t index = index_of(list, name);
  return index < 0 ? R_NilValue : VECTOR_ELT(list, index);
}

SEXP pg_set(SEXP list, const char *name, SEXP value) {
  return SET_VECTOR_ELT(list, index_of(list, name), value);
}

double *pg_new_doubles(SEXP list, const char *name, int64_t length) {
  double *values = REAL(pg_set(list, name, Rf_allocVector(REALSXP, length)));
  pg_prefer_huge_pages(values, (size_t)length * sizeof *values);
  return length == 0 ? values : memset(values, 0, (size_t)length * sizeof *values);
}

int32_t *pg_new_flags(SEXP list, const char *name, int64_t length) {
  int32_t *flags = LOGICAL(pg_set(list, name, Rf_allocVector(LGLSXP, length)));
  return length == 0 ? flags : memset(flags, 0, (size_t)length * sizeof *flags);
}

int32_t *pg_new_integers(SEXP list, const char *name, int64_t length) {
  return INTEGER(pg_set(list, name, Rf_allocVector(INTSXP, length)));
}

double *pg_new_matrix(SEXP list, const char *name, int64_t rows, int64_t columns) {
  double *values = REAL(pg_set(list, name, Rf_allocMatrix(REALSXP, (int)rows, (int)columns)));
  pg_prefer_huge_pages(values, (size_t)(rows * columns) * sizeof *values);
  return values;
}

static void fill(void *fresh, const void *values, size_t bytes) {
  pg_prefer_huge_pages(fresh, bytes);
  memcpy(fresh, values, bytes);
}

SEXP pg_vector_of(SEXPTYPE type, const void *values, int64_t n) {
  SEXP vector = Rf_allocVector(type, n);
  if (n > 0 && type == RAWSXP) fill(RAW(vector), values, (size_t)n);
  if (n > 0 && type == INTSXP) fill(INTEGER(vector), values, (size_t)n * sizeof(int32_t));
  if (n > 0 && type == REALSXP) fill(REAL(vector), values, (size_t)n * sizeof(double));
  return vector;
}

SEXP pg_vector(SEXP list, const char *name, SEXPTYPE type, int64_t length) {
  SEXP value = pg_element(list, name);
  if ((SEXPTYPE)TYPEOF(value) != type || (length != PG_ANY_LENGTH && Rf_xlength(value) != length)) {
    Rf_error("A popgeom object is damaged: `%s` has the wrong type or length.", name);
  }
  return value;
}

const int32_t *pg_integers(SEXP list, const char *name, int64_t length) {
  return INTEGER(pg_vector(list, name, INTSXP, length));
}

const double *pg_doubles(SEXP list, const char *name, int64_t length) {
  return REAL(pg_vector(list, name, REALSXP, length));
}

int32_t pg_integer(SEXP list, const char *name) {
  return *pg_integers(list, name, 1);
}

double pg_double(SEXP list, const char *name) {
  return *pg_doubles(list, name, 1);
}

bool pg_flag(SEXP list, const char *name) {
  return *LOGICAL(pg_vector(list, name, LGLSXP, 1)) == TRUE;
}

const char *pg_path(SEXP list, const char *name) {
  return Rf_translateChar(STRING_ELT(pg_vector(list, name, STRSXP, 1), 0));
}

static void call_back(SEXP settings, const char *name, SEXP first, SEXP second) {
  SEXP function = pg_vector(settings, name, CLOSXP, PG_ANY_LENGTH);
  SEXP call =
      PROTECT(second == NULL ? Rf_lang2(function, first) : Rf_lang3(function, first, second));
  Rf_eval(call, R_BaseEnv);
  UNPROTECT(1);
}

/* R draws the bar once a second, so that short calls never pay for it. */
static void report_progress(void *context, double fraction) {
  running_call *call = context;
  R_CheckUserInterrupt();
  const time_t now = time(NULL);
  if (now <= call->last_report) return;
  call->last_report = now;
  call_back(call->settings, "progress", PROTECT(Rf_ScalarReal(fraction)), NULL);
  UNPROTECT(1);
}

static SEXP run_routine(void *context) {
  running_call *call = context;
  return call->routine(&call->job, call->args);
}

static void end_job(void *job) {
  pg_job_end(job);
}

SEXP pg_run(pg_routine routine, SEXP settings, SEXP args) {
  running_call call = {
      .routine = routine, .settings = settings, .args = args, .last_report = time(NULL) + 1};
  call.job.threads = pg_integer(settings, "threads");
  call.job.simd = (pg_simd)PG_MIN((int32_t)pg_simd_available(), pg_integer(settings, "simd"));
  call.job.on_progress = report_progress;
  call.job.context = &call;
  SEXP result = R_ExecWithCleanup(run_routine, &call, end_job, &call.job);
  if (pg_failed(&call.job)) {
    SEXP status = PROTECT(Rf_ScalarInteger((int32_t)call.job.status));
    call_back(settings, "fail", status, PROTECT(Rf_mkString(call.job.message)));
    UNPROTECT(2);
  }
  return result;
}

SEXP pg_call_machine(SEXP settings, SEXP args) {
  (void)settings;
  (void)args;
  SEXP machine = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"threads", "simd", ""}));
  pg_set(machine, "threads", Rf_ScalarInteger(pg_threads_available()));
  pg_set(machine, "simd", Rf_ScalarInteger((int32_t)pg_simd_available()));
  UNPROTECT(1);
  return machine;
}
