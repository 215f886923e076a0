/* Targets as mixtures of references. */
#include "glue/fstats.h"
#include "sources/mixture.h"
#include "sources/simplex.h"

/* One routine sums and fits, so that the sums, which are large, never become an R value. */
PG_ROUTINE(fit_mixtures) {
  pg_grouping grouping;
  if (!pg_grouping_from(job, args, &grouping)) return R_NilValue;
  const int32_t n_references = pg_integer(args, "n_references");
  pg_mixtures input = {.n_references = n_references,
                       .n_sources = pg_integer(args, "n_sources"),
                       .n_fitted = pg_integer(args, "n_fitted"),
                       .n_targets = grouping.n_pops - n_references,
                       .n_blocks = grouping.n_blocks};
  if (input.n_sources < 1 || input.n_sources > input.n_fitted || input.n_fitted > n_references ||
      n_references > PG_MOST_WEIGHTS || input.n_targets < 1)
    Rf_error("The references and targets do not fit the grouping.");
  const int64_t n_cells = pg_moment_cells_of(n_references).n_cells;
  const int64_t n_sums = n_cells * input.n_targets * input.n_blocks;
  const int64_t n_statistics = pg_n_mixture_statistics(n_references, input.n_sources);
  double *sums = PG_NEW(job, double, n_sums);
  if (sums == NULL) return R_NilValue;
  pg_prefer_huge_pages(sums, (size_t)n_sums * sizeof *sums);
  if (!pg_sum_moments(job, &grouping, n_references, sums)) return R_NilValue;
  input.sums = sums;
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"est", "deviations", "n_snps", "n_blocks", ""}));
  pg_mixture_fits fits = {0};
  fits.est = pg_new_matrix(result, "est", n_statistics, input.n_targets);
  fits.deviations =
      pg_new_matrix(result, "deviations", input.n_blocks, n_statistics * input.n_targets);
  fits.n_snps = pg_new_matrix(result, "n_snps", 1, input.n_targets);
  fits.n_blocks = pg_new_matrix(result, "n_blocks", 1, input.n_targets);
  pg_fit_mixtures(job, &input, &fits);
  UNPROTECT(1);
  return result;
}
