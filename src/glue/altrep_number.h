/* A number that R computes only when it is read. */
#ifndef PG_GLUE_ALTREP_NUMBER_H
#define PG_GLUE_ALTREP_NUMBER_H

#include <R_ext/Rdynload.h>

/* Call it once, when the library is loaded. */
void pg_register_deferred_numbers(DllInfo *dll);

#endif
