/* The rows of a PCA, and the passes over them that fit nothing. */
#include "glue/pca_source.h"
#include "aspca/batches.h"
#include "aspca/prune.h"
#include "aspca/tally.h"

const pg_source *pg_pca_source_from(pg_job *job, SEXP args, pg_rows *rows) {
  SEXP description = pg_element(args, "source");
  const pg_source *source = pg_source_from(job, description);
  if (source == NULL) return NULL;
  const int32_t n_pairs = pg_integer(description, "n_pairs"), n_rows = source->n_slots - n_pairs;
  *rows = (pg_rows){n_rows, n_pairs, pg_integers(description, "ploidy", n_rows)};
  return source;
}

PG_ROUTINE(tally) {
  pg_rows rows;
  const pg_source *source = pg_pca_source_from(job, args, &rows);
  if (source == NULL) return R_NilValue;
  const char *names[] = {"slot_calls", "pair_counts", "rows", "mean",
                         "weight",     "variance",    "sums", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  const pg_tally tally = {
      .scale = pg_flag(args, "scale"),
      .slot_calls = pg_new_doubles(result, "slot_calls", source->n_slots),
      .pair_counts = pg_new_doubles(result, "pair_counts", 2 * (int64_t)rows.n_pairs),
      .rows = pg_new_integers(result, "rows", source->n_snps),
      .mean = pg_new_doubles(result, "mean", source->n_snps),
      .weight = pg_new_doubles(result, "weight", source->n_snps),
      .variance = pg_new_doubles(result, "variance", source->n_snps),
      .sums = pg_new_doubles(result, "sums", PG_N_SUMS),
  };
  pg_take_tally(job, source, &rows, pg_doubles(args, "row_weight", rows.n_rows), &tally);
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(find_batches) {
  pg_rows rows;
  const pg_source *source = pg_pca_source_from(job, args, &rows);
  if (source == NULL) return R_NilValue;
  SEXP batch = PROTECT(Rf_allocVector(INTSXP, rows.n_rows));
  pg_find_batches(job, source, &rows, INTEGER(batch));
  UNPROTECT(1);
  return batch;
}

PG_ROUTINE(prune) {
  pg_rows rows;
  const pg_source *source = pg_pca_source_from(job, args, &rows);
  if (source == NULL) return R_NilValue;
  SEXP ends = pg_vector(args, "ends", INTSXP, PG_ANY_LENGTH);
  const pg_pruning pruning = {pg_double(args, "max_r2"), pg_integer(args, "window"),
                              Rf_length(ends), INTEGER(ends)};
  SEXP keep = PROTECT(Rf_allocVector(LGLSXP, source->n_snps));
  pg_prune(job, source, &rows, &pruning, LOGICAL(keep));
  UNPROTECT(1);
  return keep;
}
