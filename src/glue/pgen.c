#include "io/pgen.h"
#include "glue/altrep_labels.h"
#include "glue/file.h"
#include "io/alleles.h"

static pg_store file_from(SEXP file) {
  return (pg_store){.path = pg_path(file, "path"), .size = (int64_t)pg_double(file, "size")};
}

PG_ROUTINE(read_pgen) {
  pg_pgen pgen = {.file = file_from(pg_element(args, "file")),
                  .index = file_from(pg_element(args, "index")),
                  .n_samples = pg_integer(args, "n_samples"),
                  .n_variants = Rf_length(pg_element(args, "alt"))};
  const char **alt = pg_labels(job, args, "alt", pgen.n_variants);
  if (alt == NULL) return R_NilValue;
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"multiallelic", "symbolic", "phased", ""}));
  int32_t *multiallelic = pg_new_flags(result, "multiallelic", pgen.n_variants);
  int32_t *symbolic = pg_new_flags(result, "symbolic", pgen.n_variants);
  for (int32_t i = 0; i < pgen.n_variants; i++) {
    multiallelic[i] = strchr(alt[i], ',') != NULL;
    symbolic[i] = !multiallelic[i] && pg_is_symbolic(alt[i], (int64_t)strlen(alt[i]));
  }
  pgen.multiallelic = multiallelic;
  pgen.symbolic = symbolic;
  pg_pgen_read(job, &pgen, pg_sink_from(args), pg_new_flags(result, "phased", pgen.n_samples));
  UNPROTECT(1);
  return result;
}
