#ifndef PG_GLUE_FILE_H
#define PG_GLUE_FILE_H

#include "glue/glue.h"
#include "io/store_packer.h"

/* A sink that calls the R function `keep` of `args`, as store_sink() makes it. */
pg_store_sink pg_sink_from(SEXP args);

#endif
