#include "ancestry/flare.h"
#include "glue/glue.h"

PG_ROUTINE(read_flare) {
  pg_vcf *vcf = pg_vcf_open(job, pg_path(args, "path"));
  pg_flare_calls calls = {0};
  if (vcf == NULL ||
      !pg_flare_read(vcf, pg_integer(args, "n_ancestries"), pg_flag(args, "posteriors"), &calls))
    return R_NilValue;
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"chromosomes", "slot", "stretch", "code", "start",
                                                  "end", "posterior", ""}));
  SEXP chromosomes = pg_set(result, "chromosomes", Rf_allocVector(STRSXP, calls.n_stretches));
  const char *name = (const char *)calls.chromosomes.bytes;
  for (int32_t i = 0; i < calls.n_stretches; i++, name += strlen(name) + 1)
    SET_STRING_ELT(chromosomes, i, Rf_mkCharCE(name, CE_UTF8));
  const pg_flare_run *runs = (const pg_flare_run *)calls.runs.bytes;
  const int64_t n = calls.runs.size / (int64_t)sizeof *runs;
  int32_t *slot = pg_new_integers(result, "slot", n),
          *stretch = pg_new_integers(result, "stretch", n);
  int32_t *code = pg_new_integers(result, "code", n);
  double *start = pg_new_doubles(result, "start", n), *end = pg_new_doubles(result, "end", n);
  double *posterior = pg_new_doubles(result, "posterior", n);
  for (int64_t i = 0; i < n; i++) {
    slot[i] = runs[i].slot;
    stretch[i] = runs[i].stretch + 1;
    code[i] = runs[i].ancestry;
    start[i] = (double)runs[i].start;
    end[i] = (double)runs[i].end;
    posterior[i] = runs[i].permille < 0 ? NA_REAL : runs[i].permille / 1000.0;
  }
  UNPROTECT(1);
  return result;
}
