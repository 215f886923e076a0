#ifndef PG_GLUE_SNP_FILE_H
#define PG_GLUE_SNP_FILE_H

#include "glue.h"

/* Sets chr, id, a1 and a2 in `result`, from the `text` and `starts` of a pg_snp_table. `args` has
 * `dll`, the reference that R's package_dll() gives. */
void pg_set_snp_labels(SEXP result, SEXP text, SEXP starts, SEXP args);

#endif
