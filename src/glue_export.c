#include "glue.h"
#include "io/export.h"

static const char **strings_of(pg_job *job, SEXP args, const char *name, int32_t n) {
  SEXP column = pg_vector(args, name, STRSXP, n);
  const char **strings = PG_NEW(job, const char *, n);
  for (int32_t i = 0; i < n && strings != NULL; i++)
    strings[i] = CHAR(STRING_ELT(column, i));
  return strings;
}

PG_ROUTINE(export_genotypes) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  pg_export plan = {
      .format = (pg_export_format)pg_integer(args, "format"),
      .path = pg_path(args, "path"),
      .shown_path = pg_path(args, "shown_path"),
      .n_samples = pg_integer(args, "n_samples"),
  };
  if (plan.format != PG_EXPORT_BED) {
    plan.header = CHAR(STRING_ELT(pg_vector(args, "header", STRSXP, 1), 0));
    plan.separators = RAW(pg_vector(args, "separators", RAWSXP, plan.n_samples));
    plan.chr = strings_of(job, args, "chr", source->n_snps);
    plan.id = strings_of(job, args, "id", source->n_snps);
    plan.ref = strings_of(job, args, "a2", source->n_snps);
    plan.alt = strings_of(job, args, "a1", source->n_snps);
    plan.pos = pg_doubles(args, "pos", source->n_snps);
  }
  if (!pg_failed(job)) pg_export_source(job, source, &plan);
  return R_NilValue;
}
