#ifndef PG_GLUE_FILE_H
#define PG_GLUE_FILE_H

#include <R_ext/Rdynload.h>

#include "glue.h"

void pg_register_deferred_numbers(DllInfo *dll);

/* A raw or double vector with a copy of these `n` values. */
SEXP pg_vector_of(SEXPTYPE type, const void *values, int64_t n);

#endif
