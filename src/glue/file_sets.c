/* The genotype files of sets that are packed when they are opened: gzipped ones, and .ped. */
#include "glue/altrep_labels.h"
#include "glue/file.h"
#include "io/ped.h"
#include "io/record_stream.h"

PG_ROUTINE(stream_records) {
  const pg_store layout = {.codec = (pg_codec)pg_integer(args, "codec"),
                           .path = pg_path(args, "path"),
                           .offset = (int64_t)pg_double(args, "offset"),
                           .stride = (int64_t)pg_double(args, "stride"),
                           .n_slots = pg_integer(args, "n_slots"),
                           .n_records = pg_integer(args, "n_records")};
  pg_stream_records(job, &layout, pg_sink_from(args));
  return R_NilValue;
}

static void set_alleles(SEXP result, const char *name, const char **alleles, int32_t n) {
  SEXP column = pg_set(result, name, Rf_allocVector(STRSXP, n));
  for (int32_t i = 0; i < n; i++)
    SET_STRING_ELT(column, i, *alleles[i] == '\0' ? NA_STRING : Rf_mkCharCE(alleles[i], CE_UTF8));
}

PG_ROUTINE(read_ped) {
  const int32_t n_snps = Rf_length(pg_element(args, "a1"));
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"a1", "a2", "multiallelic", "pedigree", ""}));
  pg_ped ped = {.path = pg_path(args, "path"),
                .n_snps = n_snps,
                .alleles = {pg_labels(job, args, "a1", n_snps), pg_labels(job, args, "a2", n_snps)},
                .multiallelic = pg_new_flags(result, "multiallelic", n_snps)};
  if (!pg_failed(job) && pg_ped_read(job, &ped, pg_sink_from(args))) {
    set_alleles(result, "a1", ped.alleles[0], n_snps);
    set_alleles(result, "a2", ped.alleles[1], n_snps);
    const int32_t n_cells = PG_PED_FIELDS * ped.n_samples;
    SEXP cells = pg_set(result, "pedigree", Rf_allocVector(STRSXP, n_cells));
    const char *cell = (const char *)ped.pedigree.bytes;
    for (int32_t i = 0; i < n_cells; i++, cell += strlen(cell) + 1)
      SET_STRING_ELT(cells, i, Rf_mkCharCE(cell, CE_UTF8));
  }
  UNPROTECT(1);
  return result;
}
