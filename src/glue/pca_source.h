#ifndef PG_GLUE_PCA_SOURCE_H
#define PG_GLUE_PCA_SOURCE_H

#include "aspca/tile.h"
#include "glue/glue.h"

/* The source that R's pca_source() describes in args$source, and its rows. */
const pg_source *pg_pca_source_from(pg_job *job, SEXP args, pg_rows *rows);

#endif
