/* Shards of a masked PCA. One that serves a fit outlives the call that opens it, so it has a job
 * of its own, which R ends. */
#include <stdlib.h>

#include "aspca/fit.h"
#include "aspca/parts.h"
#include "aspca/project.h"
#include "glue/pca_source.h"
#include "glue/shard.h"

typedef struct {
  pg_job job;
  pg_rows rows;
  pg_shard shard;
} lasting_shard;

static bool shard_from(pg_job *job, SEXP args, pg_rows *rows, pg_shard *shard) {
  const pg_source *source = pg_pca_source_from(job, args, rows);
  if (source == NULL) return false;
  SEXP breaks = pg_vector(args, "breaks", INTSXP, PG_ANY_LENGTH);
  const int64_t k = pg_integer(args, "k");
  const double buffers = pg_fit_bytes(rows->n_rows, source->n_snps, k) +
                         pg_sweep_bytes(job, source, k, pg_pairs(k + 1));
  *shard = (pg_shard){
      .job = job,
      .tiling = pg_tiling_open(job, source, rows, INTEGER(breaks), Rf_length(breaks),
                               fmax(0, pg_double(args, "bytes") - buffers)),
      .n_rows = rows->n_rows,
      .n_snps = source->n_snps,
      .snp_mean = pg_doubles(args, "snp_mean", source->n_snps),
      .snp_weight = pg_doubles(args, "snp_weight", source->n_snps),
  };
  if (!Rf_isNull(pg_element(args, "loadings"))) {
    const int64_t length = source->n_snps * (k + 1);
    shard->held = PG_NEW(job, double, length);
    if (shard->held != NULL) pg_copy(shard->held, pg_doubles(args, "loadings", length), length);
  }
  return !pg_failed(job);
}

static void close_shard(SEXP handle) {
  lasting_shard *self = R_ExternalPtrAddr(handle);
  if (self != NULL) pg_job_end(&self->job);
  free(self);
  R_ClearExternalPtr(handle);
  R_SetExternalPtrProtected(handle, R_NilValue);
}

static void pass_failure(pg_job *job, const lasting_shard *self) {
  if (pg_failed(&self->job)) pg_fail(job, self->job.status, "%s", self->job.message);
}

static lasting_shard *shard_behind(pg_job *job, SEXP handle) {
  lasting_shard *self = R_ExternalPtrAddr(handle);
  if (self == NULL) Rf_error("The shard is closed.");
  self->job.on_progress = job->on_progress;
  self->job.context = job->context;
  return self;
}

static lasting_shard *shard_of(pg_job *job, SEXP args) {
  return shard_behind(job, pg_vector(args, "shard", EXTPTRSXP, PG_ANY_LENGTH));
}

bool pg_ask_handle(pg_job *job, SEXP handle, const double *request, double progress,
                   double *answer) {
  lasting_shard *self = shard_behind(job, handle);
  self->shard.sweep.progress_from = self->shard.sweep.progress_to = progress;
  pg_shard_answer(&self->shard, request, answer);
  pass_failure(job, self);
  return !pg_failed(job);
}

PG_ROUTINE(open_shard) {
  SEXP handle = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, args));
  R_RegisterCFinalizer(handle, close_shard);
  lasting_shard *self = calloc(1, sizeof *self);
  if (self == NULL) Rf_error("Can't allocate a shard.");
  R_SetExternalPtrAddr(handle, self);
  self->job = (pg_job){.threads = job->threads, .simd = job->simd};
  const int64_t k = pg_integer(args, "k");
  pg_shard *shard = &self->shard;
  if (shard_from(&self->job, args, &self->rows, shard)) {
    shard->row_weight = pg_doubles(args, "row_weight", shard->n_rows);
    shard->snp_variance = pg_doubles(args, "snp_variance", shard->n_snps);
    shard->latest = PG_NEW(&self->job, double, (shard->n_snps * (k + 1)));
  }
  pass_failure(job, self);
  UNPROTECT(1);
  return handle;
}

PG_ROUTINE(ask_shard) {
  lasting_shard *self = shard_of(job, args);
  const double *request = pg_doubles(args, "request", PG_ANY_LENGTH);
  const int64_t length = pg_answer_length((pg_rule)request[PG_ASK_RULE], self->shard.n_rows,
                                          (int64_t)request[PG_ASK_K]);
  SEXP answer = PROTECT(Rf_allocVector(REALSXP, length));
  pg_prefer_huge_pages(REAL(answer), (size_t)length * sizeof(double));
  pg_ask_handle(job, pg_element(args, "shard"), request, 0, REAL(answer));
  UNPROTECT(1);
  return answer;
}

/* The loadings of the last request, of k PCs, under a linear map that is (k + 1) x n_columns. */
PG_ROUTINE(shard_loadings) {
  const lasting_shard *self = shard_of(job, args);
  SEXP map = pg_vector(args, "map", REALSXP, PG_ANY_LENGTH);
  const double *from = pg_flag(args, "held") ? self->shard.held : self->shard.latest;
  SEXP loadings = Rf_allocMatrix(REALSXP, Rf_ncols(map), self->shard.n_snps);
  pg_prefer_huge_pages(REAL(loadings), (size_t)Rf_xlength(loadings) * sizeof(double));
  pg_map_rows(job, from, self->shard.n_snps, Rf_nrows(map), REAL(map), Rf_ncols(map),
              REAL(loadings));
  return loadings;
}

PG_ROUTINE(shard_parts) {
  lasting_shard *self = shard_of(job, args);
  SEXP ends = pg_vector(args, "ends", INTSXP, PG_ANY_LENGTH);
  SEXP rows = pg_vector(args, "rows", INTSXP, PG_ANY_LENGTH);
  const int64_t k = pg_integer(args, "k");
  SEXP result =
      PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"residuals", "information", "squares", ""}));
  const int64_t n_cells = Rf_xlength(rows) * Rf_xlength(ends);
  const pg_parts parts = {
      .k = (int32_t)k,
      .n_parts = Rf_length(ends),
      .n_sampled = Rf_length(rows),
      .ends = INTEGER(ends),
      .rows = INTEGER(rows),
      .loadings = pg_doubles(args, "loadings", self->shard.n_snps * (k + 1)),
      .scores = pg_doubles(args, "scores", Rf_xlength(rows) * k),
      .residuals = pg_new_doubles(result, "residuals", n_cells * k),
      .information = pg_new_doubles(result, "information", n_cells * k),
      .squares = pg_new_doubles(result, "squares", n_cells),
  };
  pg_sum_parts(job, &self->shard, &parts);
  pass_failure(job, self);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(close_shard) {
  (void)job;
  close_shard(pg_vector(args, "shard", EXTPTRSXP, PG_ANY_LENGTH));
  return R_NilValue;
}

PG_ROUTINE(project) {
  pg_rows rows;
  pg_shard shard;
  if (!shard_from(job, args, &rows, &shard)) return R_NilValue;
  const int64_t k = pg_integer(args, "k"), n = shard.n_rows;
  SEXP breaks = pg_element(args, "breaks");
  const bool jackknife = pg_flag(args, "se");
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"scores", "covariance", "blocks", ""}));
  const pg_projection projection = {
      .k = (int32_t)k,
      .leaders = pg_integers(args, "leaders", n),
      .scores = pg_new_doubles(result, "scores", n * k),
      .n_blocks = jackknife ? Rf_length(breaks) : 0,
      .breaks = INTEGER(breaks),
      .covariance = pg_new_doubles(result, "covariance", jackknife ? n * k * k : 0),
      .blocks = pg_new_doubles(result, "blocks", n),
  };
  pg_project(&shard, &projection);
  UNPROTECT(1);
  return result;
}
