/* Passes over the genotypes behind an F2 PCA. */
#include "f2pca/loadings.h"
#include "f2pca/projection.h"
#include "glue/fstats.h"

/* What R's axis_args() describes. */
static pg_f2_axes axes_from(SEXP args, int32_t n_pops) {
  const int32_t n_pcs = Rf_ncols(pg_element(args, "weights"));
  return (pg_f2_axes){.corrected = pg_flag(args, "corrected"),
                      .outgroup = pg_integer(args, "outgroup"),
                      .own_diversity = pg_doubles(args, "own_diversity", n_pops),
                      .tips = pg_doubles(args, "tips", n_pops),
                      .n_anchors = pg_integer(args, "n_anchors"),
                      .n_pcs = n_pcs,
                      .weights = pg_doubles(args, "weights", (int64_t)n_pops * n_pcs)};
}

PG_ROUTINE(count_observed) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const pg_f2_axes axes = axes_from(args, grouping.n_pops);
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"sums", ""}));
  const int64_t n_sums = PG_OBSERVED_SUMS * ((int64_t)grouping.n_pops + 1);
  double *sums = pg_new_matrix(result, "sums", n_sums, grouping.n_blocks);
  memset(sums, 0, sizeof *sums * (size_t)(n_sums * grouping.n_blocks));
  pg_count_observed(job, &grouping, &axes, sums);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(f2_loadings) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const pg_f2_axes axes = axes_from(args, grouping.n_pops);
  SEXP loadings = PROTECT(Rf_allocMatrix(REALSXP, grouping.source->n_snps, axes.n_pcs));
  pg_f2_loadings(job, &grouping, &axes, REAL(loadings));
  UNPROTECT(1);
  return loadings;
}

PG_ROUTINE(sum_projection) {
  pg_grouping grouping, new;
  if (!pg_grouping_from(job, args, &grouping) ||
      !pg_grouping_from(job, pg_element(args, "new"), &new))
    return R_NilValue;
  grouping.second = &new;
  const pg_f2_axes axes = axes_from(args, grouping.n_pops);
  const int64_t n_sums = (int64_t) new.n_pops *grouping.n_blocks, n_anchors = axes.n_anchors;
  const int32_t *starts = pg_integers(args, "in_fit_starts", new.n_pops + 1);
  pg_f2_projection projection = {
      .axes = axes,
      .anchor_weights = pg_doubles(args, "anchor_weights", n_anchors * axes.n_pcs),
      .swapped = pg_integers(args, "swapped", grouping.source->n_snps),
      .in_fit_starts = starts,
      .in_fit_pops = pg_integers(args, "in_fit_pops", starts[new.n_pops]),
      .in_fit_shares = pg_doubles(args, "in_fit_shares", starts[new.n_pops])};
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"f3", "noise", "overlaps", "n_shared", ""}));
  projection.f3 = pg_new_matrix(result, "f3", grouping.n_pops, n_sums);
  projection.noise = pg_new_matrix(result, "noise", n_anchors, n_sums);
  projection.overlaps = pg_new_matrix(result, "overlaps", pg_n_overlaps(axes.n_pcs), n_sums);
  if (pg_flag(args, "has_gaps")) {
    SEXP counts = Rf_allocMatrix(INTSXP, axes.n_anchors * grouping.n_pops, (int)n_sums);
    projection.n_shared = INTEGER(pg_set(result, "n_shared", counts));
  }
  pg_sum_projection(job, &grouping, &projection);
  UNPROTECT(1);
  return result;
}
