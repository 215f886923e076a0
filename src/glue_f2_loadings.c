/* Passes over the genotypes behind an F2 PCA. */
#include "glue_fstats.h"
#include "pca/f2_loadings.h"

/* What R's axis_args() describes. */
static pg_f2_axes axes_from(SEXP args, int32_t n_pops) {
  const int32_t n_pcs = Rf_ncols(pg_element(args, "weights"));
  return (pg_f2_axes){.corrected = pg_flag(args, "corrected"),
                      .outgroup = pg_integer(args, "outgroup"),
                      .min_counts = pg_integers(args, "min_counts", n_pops),
                      .observed = pg_doubles(args, "observed", n_pops),
                      .n_pcs = n_pcs,
                      .weights = pg_doubles(args, "weights", (int64_t)n_pops * n_pcs)};
}

PG_ROUTINE(count_observed) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"n_snps", ""}));
  double *n_snps = pg_new_doubles(result, "n_snps", (int64_t)panel.n_pops * panel.n_blocks);
  pg_count_observed(job, &panel, pg_integers(args, "min_counts", panel.n_pops), n_snps);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(f2_loadings) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  const pg_f2_axes axes = axes_from(args, panel.n_pops);
  SEXP loadings = PROTECT(Rf_allocMatrix(REALSXP, panel.source->n_snps, axes.n_pcs));
  pg_f2_loadings(job, &panel, &axes, REAL(loadings));
  UNPROTECT(1);
  return loadings;
}

PG_ROUTINE(f2_moments) {
  pg_panel panel;
  if (!pg_panel_from(job, args, &panel)) return R_NilValue;
  const pg_f2_axes axes = axes_from(args, panel.n_pops);
  const int64_t n_new = Rf_ncols(pg_element(args, "afs")), n_snps = panel.source->n_snps;
  const pg_newcomers newcomers = {.n_pops = (int32_t)n_new,
                                  .frequencies = pg_doubles(args, "afs", n_snps * n_new),
                                  .counts = pg_doubles(args, "counts", n_snps * n_new),
                                  .swapped = pg_integers(args, "swapped", n_snps),
                                  .in_fit = pg_doubles(args, "in_fit", panel.n_pops * n_new)};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"sums", ""}));
  const int64_t n_sums = pg_n_moments(panel.n_pops, axes.n_pcs) * n_new * panel.n_blocks;
  pg_f2_moments(job, &panel, &axes, &newcomers, pg_new_doubles(result, "sums", n_sums));
  UNPROTECT(1);
  return result;
}
