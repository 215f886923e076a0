/* The columns of text in a SNP table, which make R's strings only when asked. */
#ifndef PG_GLUE_ALTREP_LABELS_H
#define PG_GLUE_ALTREP_LABELS_H

#include <R_ext/Rdynload.h>

#include "glue/glue.h"

/* Call it once, when the library is loaded. */
void pg_register_snp_columns(DllInfo *dll);

/* Sets chr, id, a1 and a2 in `result`, from the `text` and `starts` of a pg_snp_table. */
void pg_set_snp_labels(SEXP result, SEXP text, SEXP starts);

/* The `n` labels of a table's column as UTF-8, and empty if unknown, without making strings in R.
 * They last for the call. NULL with the job failed. */
const char **pg_labels(pg_job *job, SEXP table, const char *name, int64_t n);

#endif
