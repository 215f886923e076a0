#ifndef PG_GLUE_FILE_H
#define PG_GLUE_FILE_H

#include <R_ext/Rdynload.h>

#include "glue.h"

void pg_register_deferred_numbers(DllInfo *dll);

#endif
