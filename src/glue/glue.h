/* What every .Call routine shares: the job's life cycle, and checked access to its arguments. */
#ifndef PG_GLUE_GLUE_H
#define PG_GLUE_GLUE_H

#include <Rinternals.h>

#include "io/source.h"

typedef SEXP (*pg_routine)(pg_job *job, SEXP args);

/* Defines what R calls as .Call(C_name, core_job(...), list(...)). The body sees `job` and the
 * named list `args`. If the job has failed when the body returns, R gets the error, not the result.
 */
#define PG_ROUTINE(name)                                                                           \
  static SEXP routine_##name(pg_job *job, SEXP args);                                              \
  SEXP pg_call_##name(SEXP settings, SEXP args);                                                   \
  SEXP pg_call_##name(SEXP settings, SEXP args) {                                                  \
    return pg_run(routine_##name, settings, args);                                                 \
  }                                                                                                \
  static SEXP routine_##name(pg_job *job, SEXP args)

/* The one routine without a job, which tells R how to set one up. */
SEXP pg_call_machine(SEXP settings, SEXP args);

SEXP pg_run(pg_routine routine, SEXP settings, SEXP args);

/* A list's element, or R_NilValue. */
SEXP pg_element(SEXP list, const char *name);

/* A list's element of this type and length (PG_ANY_LENGTH for any); an R error otherwise. */
enum { PG_ANY_LENGTH = -1 };
SEXP pg_vector(SEXP list, const char *name, SEXPTYPE type, int64_t length);
const int32_t *pg_integers(SEXP list, const char *name, int64_t length);
const double *pg_doubles(SEXP list, const char *name, int64_t length);
int32_t pg_integer(SEXP list, const char *name);
double pg_double(SEXP list, const char *name);
bool pg_flag(SEXP list, const char *name);
const char *pg_path(SEXP list, const char *name);

/* Stores a new value in a list made by Rf_mkNamed(), which protects it, and returns it. */
SEXP pg_set(SEXP list, const char *name, SEXP value);

/* Likewise, new vectors: of zeros, of FALSE, and two that are left for the caller to fill. */
double *pg_new_doubles(SEXP list, const char *name, int64_t length);
int32_t *pg_new_flags(SEXP list, const char *name, int64_t length);
int32_t *pg_new_integers(SEXP list, const char *name, int64_t length);
double *pg_new_matrix(SEXP list, const char *name, int64_t rows, int64_t columns);

/* A raw, integer or double vector with a copy of these `n` values. */
SEXP pg_vector_of(SEXPTYPE type, const void *values, int64_t n);

/* The checked source that R's block_source() describes, or NULL with the job failed. */
const pg_source *pg_source_from(pg_job *job, SEXP description);

#endif
