/* Matrices cross here transposed: R's columns are the core's rows. */
#include <string.h>

#include "glue.h"
#include "pca/fit.h"
#include "pca/project.h"
#include "pca/prune.h"
#include "pca/random.h"
#include "pca/tally.h"

/* The source that R's pca_source() describes, and its rows. */
static const pg_source *source_and_rows(pg_job *job, SEXP args, pg_rows *rows) {
  SEXP description = pg_element(args, "source");
  const pg_source *source = pg_source_from(job, description);
  if (source == NULL) return NULL;
  const int32_t n_pairs = pg_integer(description, "n_pairs"), n_rows = source->n_slots - n_pairs;
  *rows = (pg_rows){n_rows, n_pairs, pg_integers(description, "ploidy", n_rows)};
  return source;
}

static double *new_doubles(SEXP result, const char *name, int64_t length) {
  double *values = REAL(pg_set(result, name, Rf_allocVector(REALSXP, length)));
  return length == 0 ? values : memset(values, 0, (size_t)length * sizeof *values);
}

PG_ROUTINE(tally) {
  pg_rows rows;
  const pg_source *source = source_and_rows(job, args, &rows);
  if (source == NULL) return R_NilValue;
  const char *names[] = {"slot_calls", "is_heterozygous", "rows", "calls",
                         "alleles",    "heterozygotes",   ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const pg_tally tally = {
      .slot_calls = new_doubles(result, "slot_calls", source->n_slots),
      .is_heterozygous =
          LOGICAL(pg_set(result, "is_heterozygous", Rf_allocVector(LGLSXP, source->n_slots))),
      .rows = new_doubles(result, "rows", source->n_snps),
      .calls = new_doubles(result, "calls", source->n_snps),
      .alleles = new_doubles(result, "alleles", source->n_snps),
      .heterozygotes = new_doubles(result, "heterozygotes", source->n_snps),
  };
  memset(tally.is_heterozygous, 0, (size_t)source->n_slots * sizeof(int32_t));
  pg_take_tally(job, source, &rows, pg_doubles(args, "row_weight", rows.n_rows), &tally);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(prune) {
  pg_rows rows;
  const pg_source *source = source_and_rows(job, args, &rows);
  if (source == NULL) return R_NilValue;
  SEXP ends = pg_vector(args, "ends", INTSXP, PG_ANY_LENGTH);
  const pg_pruning pruning = {pg_double(args, "max_r2"), pg_integer(args, "window"),
                              Rf_length(ends), INTEGER(ends)};
  SEXP keep = PROTECT(Rf_allocVector(LGLSXP, source->n_snps));
  pg_prune(job, source, &rows, &pruning, LOGICAL(keep));
  UNPROTECT(1);
  return keep;
}

PG_ROUTINE(random_start) {
  (void)job;
  SEXP keys = pg_vector(args, "keys", REALSXP, PG_ANY_LENGTH);
  const int32_t width = pg_integer(args, "width"), seed = pg_integer(args, "seed");
  SEXP start = Rf_allocMatrix(REALSXP, width, Rf_length(keys));
  double *value = REAL(start);
  for (const double *key = REAL(keys), *end = key + Rf_xlength(keys); key < end; key++) {
    for (int32_t column = 0; column < width; column++)
      *value++ = pg_random(seed, (int64_t)*key, column);
  }
  return start;
}

static bool data_from(pg_job *job, SEXP args, pg_rows *rows, pg_data *data) {
  const pg_source *source = source_and_rows(job, args, rows);
  if (source == NULL) return false;
  SEXP breaks = pg_vector(args, "breaks", INTSXP, PG_ANY_LENGTH);
  *data = (pg_data){
      .job = job,
      .tiling = pg_tiling_open(job, source, rows, INTEGER(breaks), Rf_length(breaks),
                               pg_double(args, "memory")),
      .n_rows = rows->n_rows,
      .n_snps = source->n_snps,
      .snp_mean = pg_doubles(args, "snp_mean", source->n_snps),
      .snp_weight = pg_doubles(args, "snp_weight", source->n_snps),
  };
  return data->tiling != NULL;
}

static bool run_pcamask(const pg_data *data, pg_fit *fit, SEXP args, SEXP result) {
  const int64_t n_scores = (int64_t)data->n_rows * fit->k,
                n_loadings = (int64_t)data->n_snps * (fit->k + 1);
  memcpy(fit->scores, pg_doubles(args, "scores", n_scores), (size_t)n_scores * sizeof(double));
  memcpy(fit->loadings, pg_doubles(args, "loadings", n_loadings),
         (size_t)n_loadings * sizeof(double));
  double *costs = new_doubles(result, "costs", fit->max_sweeps);
  return pg_fit_pcamask(data, fit, costs, new_doubles(result, "rates", fit->max_sweeps));
}

PG_ROUTINE(masked_pca) {
  pg_rows rows;
  pg_data data;
  if (!data_from(job, args, &rows, &data)) return R_NilValue;
  data.row_weight = pg_doubles(args, "row_weight", data.n_rows);
  data.coverage = pg_doubles(args, "coverage", data.n_rows);
  data.snp_variance = pg_doubles(args, "snp_variance", data.n_snps);
  data.total_variance = pg_double(args, "total_variance");
  data.total_squares = pg_double(args, "total_squares");
  const int32_t k = pg_integer(args, "k");
  const char *names[] = {"scores", "loadings", "strength",  "ceiling", "squares", "certainty",
                         "noise",  "sweeps",   "converged", "costs",   "rates",   ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_fit fit = {
      .k = k,
      .max_sweeps = pg_integer(args, "max_sweeps"),
      .tolerance = pg_double(args, "tolerance"),
      .scores = REAL(pg_set(result, "scores", Rf_allocMatrix(REALSXP, k, data.n_rows))),
      .loadings = REAL(pg_set(result, "loadings", Rf_allocMatrix(REALSXP, k + 1, data.n_snps))),
      .strength = new_doubles(result, "strength", k),
      .movement = PG_NEW(job, double, k),
  };
  if (pg_axes_init(job, &fit.axes, k) &&
      (pg_flag(args, "pcamask")
           ? run_pcamask(&data, &fit, args, result)
           : pg_fit_regularized(&data, &fit, pg_doubles(args, "keys", data.n_rows),
                                pg_double(args, "missing")))) {
    const size_t bytes = (size_t)fit.axes.rank * sizeof(double);
    memcpy(new_doubles(result, "squares", fit.axes.rank), fit.axes.squares, bytes);
    memcpy(new_doubles(result, "certainty", fit.axes.rank), fit.axes.certainty, bytes);
    pg_set(result, "ceiling", Rf_ScalarReal(pg_noise_ceiling(&data)));
    pg_set(result, "noise", Rf_ScalarReal(fit.noise));
    pg_set(result, "sweeps", Rf_ScalarInteger(fit.sweeps));
    pg_set(result, "converged", Rf_ScalarLogical(fit.converged));
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(project) {
  pg_rows rows;
  pg_data data;
  if (!data_from(job, args, &rows, &data)) return R_NilValue;
  const int64_t k = pg_integer(args, "k"), n = data.n_rows;
  SEXP breaks = pg_element(args, "breaks");
  const bool jackknife = pg_flag(args, "se");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"scores", "covariance", "blocks", ""}));
  const pg_projection projection = {
      .k = (int32_t)k,
      .loadings = pg_doubles(args, "loadings", data.n_snps * (k + 1)),
      .leaders = pg_integers(args, "leaders", n),
      .scores = new_doubles(result, "scores", n * k),
      .n_blocks = jackknife ? Rf_length(breaks) : 0,
      .breaks = INTEGER(breaks),
      .covariance = new_doubles(result, "covariance", jackknife ? n * k * k : 0),
      .blocks = new_doubles(result, "blocks", n),
  };
  pg_project(&data, &projection);
  UNPROTECT(1);
  return result;
}
