/* The fit of a masked PCA. Matrices cross here transposed: R's columns are the core's rows. */
#include "aspca/fit.h"
#include "aspca/krylov.h"
#include "base/random.h"
#include "glue/shard.h"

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

/* The lowest and highest score of any genotype on each PC, and its greatest sum of `squares`. */
PG_ROUTINE(score_limits) {
  (void)job;
  SEXP weights = pg_vector(args, "snp_weight", REALSXP, PG_ANY_LENGTH);
  const int64_t k = Rf_nrows(pg_vector(args, "loadings", REALSXP, PG_ANY_LENGTH)) - 1;
  const double *loadings = pg_doubles(args, "loadings", (k + 1) * Rf_xlength(weights));
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"low", "high", "squares", ""}));
  double *restrict low = pg_new_doubles(result, "low", k);
  double *restrict high = pg_new_doubles(result, "high", k);
  double squares = 0;
  for (const double *weight = REAL(weights), *end = weight + Rf_xlength(weights); weight < end;
       weight++, loadings += k) {
    const double mean = *loadings++, farthest = 0.5 + fabs(mean - 0.5);
    squares += *weight * farthest * farthest;
    PG_OMP(simd)
    for (int64_t pc = 0; pc < k; pc++) {
      const double loading = *weight * loadings[pc];
      low[pc] += (0.5 - mean) * loading - fabs(loading) / 2;
      high[pc] += (0.5 - mean) * loading + fabs(loading) / 2;
    }
  }
  pg_set(result, "squares", Rf_ScalarReal(squares));
  UNPROTECT(1);
  return result;
}

typedef struct {
  pg_job *job;
  SEXP ask; /* the handle of the only shard, or a function that asks a cluster */
  int64_t n_rows;
} asker;

static bool ask_shards(void *shards, const double *request, double progress, double *answer) {
  const asker *self = shards;
  if (TYPEOF(self->ask) == EXTPTRSXP)
    return pg_ask_handle(self->job, self->ask, request, progress, answer);
  const int64_t k = (int64_t)request[PG_ASK_K], length = PG_ASK_SCORES + self->n_rows * k;
  const int64_t answer_length = pg_answer_length((pg_rule)request[PG_ASK_RULE], self->n_rows, k);
  SEXP values = PROTECT(Rf_allocVector(REALSXP, length));
  pg_copy(REAL(values), request, length);
  SEXP call = PROTECT(Rf_lang2(self->ask, values));
  pg_copy(answer, pg_doubles(PROTECT(Rf_eval(call, R_BaseEnv)), "answer", answer_length),
          answer_length);
  UNPROTECT(3);
  return true;
}

static pg_data data_from(pg_job *job, SEXP args, asker *shards) {
  const int32_t n_rows = pg_integer(args, "n_rows");
  *shards = (asker){job, pg_element(args, "ask"), n_rows};
  return (pg_data){
      .job = job,
      .n_rows = n_rows,
      .row_weight = pg_doubles(args, "row_weight", n_rows),
      .emphasis = pg_doubles(args, "emphasis", n_rows),
      .coverage = pg_doubles(args, "coverage", n_rows),
      .total_variance = pg_double(args, "total_variance"),
      .total_squares = pg_double(args, "total_squares"),
      .aspect = pg_double(args, "aspect"),
      .noise_ceiling = pg_double(args, "ceiling"),
      .ask = ask_shards,
      .shards = shards,
  };
}

PG_ROUTINE(leading_eigenvectors) {
  asker shards;
  const pg_data data = data_from(job, args, &shards);
  const int32_t k = pg_integer(args, "k");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"vectors", "values", ""}));
  pg_krylov solution = {
      .k = k,
      .max_sweeps = pg_integer(args, "max_sweeps"),
      .tolerance = pg_double(args, "tolerance"),
      .least = data.noise_ceiling,
      .exact = pg_flag(args, "exact"),
      .keys = pg_doubles(args, "keys", data.n_rows),
      .vectors = pg_new_matrix(result, "vectors", k, data.n_rows),
      .values = pg_new_doubles(result, "values", k),
  };
  pg_krylov_solve(&data, &solution);
  UNPROTECT(1);
  return result;
}

static bool run_method(const pg_data *data, pg_fit *fit, SEXP args, SEXP result) {
  if (Rf_isNull(pg_element(args, "scores"))) {
    const pg_start aims = {pg_double(args, "missing"), pg_doubles(args, "keys", data->n_rows),
                           pg_double(args, "least"), pg_flag(args, "exact")};
    return pg_fit_regularized(data, fit, &aims);
  }
  const int64_t n_scores = (int64_t)data->n_rows * fit->k;
  pg_copy(fit->scores, pg_doubles(args, "scores", n_scores), n_scores);
  if (!pg_flag(args, "pcamask")) {
    fit->noise = pg_double(args, "noise");
    return pg_refit_regularized(data, fit);
  }
  double *costs = pg_new_doubles(result, "costs", fit->max_sweeps);
  return pg_fit_pcamask(data, fit, costs, pg_new_doubles(result, "rates", fit->max_sweeps));
}

PG_ROUTINE(masked_pca) {
  asker shards;
  const pg_data data = data_from(job, args, &shards);
  const int32_t n_rows = data.n_rows, k = pg_integer(args, "k");
  const char *names[] = {"scores", "centre", "to_loadings", "strength", "squares", "certainty",
                         "noise",  "sweeps", "converged",   "rejected", "costs",   "rates",
                         ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_fit fit = {
      .k = k,
      .max_sweeps = pg_integer(args, "max_sweeps"),
      .max_steps = pg_integer(args, "max_steps"),
      .tolerance = pg_double(args, "tolerance"),
      .scores = pg_new_matrix(result, "scores", k, n_rows),
      .strength = pg_new_doubles(result, "strength", k),
      .movement = PG_NEW(job, double, k),
  };
  if (pg_axes_init(job, &fit.axes, k) && run_method(&data, &fit, args, result)) {
    pg_set(result, "centre", pg_vector_of(REALSXP, fit.axes.centre, k));
    pg_set(result, "to_loadings",
           pg_vector_of(REALSXP, fit.axes.to_loadings, (int64_t)k * fit.axes.rank));
    pg_set(result, "squares", pg_vector_of(REALSXP, fit.axes.squares, fit.axes.rank));
    pg_set(result, "certainty", pg_vector_of(REALSXP, fit.axes.certainty, fit.axes.rank));
    pg_set(result, "noise", Rf_ScalarReal(fit.noise));
    pg_set(result, "sweeps", Rf_ScalarInteger(fit.sweeps));
    pg_set(result, "converged", Rf_ScalarLogical(fit.converged));
    pg_set(result, "rejected", Rf_ScalarLogical(fit.rejected));
  }
  UNPROTECT(1);
  return result;
}
