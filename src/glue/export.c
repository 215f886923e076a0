#include "io/export.h"
#include "glue/altrep_labels.h"

static pg_export_sites sites_from(pg_job *job, SEXP snps, int32_t n) {
  return (pg_export_sites){
      .chr = pg_labels(job, snps, "chr", n),
      .id = pg_labels(job, snps, "id", n),
      .a1 = pg_labels(job, snps, "a1", n),
      .a2 = pg_labels(job, snps, "a2", n),
      .cm = pg_doubles(snps, "cm", n),
      .pos = pg_doubles(snps, "pos", n),
  };
}

PG_ROUTINE(export_genotypes) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  SEXP header = pg_vector(args, "header", RAWSXP, PG_ANY_LENGTH);
  pg_export plan = {
      .format = (pg_export_format)pg_integer(args, "format"),
      .path = pg_path(args, "path"),
      .shown_path = pg_path(args, "shown_path"),
      .n_samples = pg_integer(args, "n_samples"),
      .other_allele = pg_flag(args, "other_allele"),
      .header = RAW(header),
      .header_size = Rf_xlength(header),
  };
  if (plan.format >= PG_EXPORT_BIM)
    plan.sites = sites_from(job, pg_element(args, "snps"), source->n_snps);
  if (plan.format >= PG_EXPORT_VCF)
    plan.separators = RAW(pg_vector(args, "separators", RAWSXP, plan.n_samples));
  if (!pg_failed(job)) pg_export_source(job, source, &plan);
  return R_NilValue;
}
