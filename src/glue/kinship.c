/* Comparisons of people. R numbers them from 1. */
#include "base/small.h"
#include "glue/glue.h"
#include "kinship/compare.h"
#include "kinship/mismatch.h"
#include "kinship/place.h"
#include "kinship/screen.h"

static const int32_t *people_from(pg_job *job, SEXP args, const char *name, int64_t length,
                                  int32_t n_people) {
  const int32_t *given = pg_integers(args, name, length);
  int32_t *people = PG_NEW(job, int32_t, length);
  for (int64_t index = 0; index < length && people != NULL; index++) {
    if (given[index] < 1 || given[index] > n_people) Rf_error("`%s` is out of range.", name);
    people[index] = given[index] - 1;
  }
  return people;
}

static void set_people(SEXP result, const pg_person *people, int32_t n) {
  double *calls = pg_new_doubles(result, "calls", n),
         *diversity = pg_new_doubles(result, "diversity", n),
         *heterozygosity = pg_new_doubles(result, "heterozygosity", n),
         *self_kinship = pg_new_doubles(result, "self_kinship", n),
         *digest = pg_new_doubles(result, "digest", n);
  for (int32_t index = 0; index < n; index++) {
    const pg_person *person = &people[index];
    calls[index] = (double)person->calls;
    diversity[index] = (double)person->diversity / PG_DIVERSITY_UNITS;
    heterozygosity[index] = (double)(PG_DIVERSITY_UNITS * person->heterozygotes) /
                            (double)PG_MAX(person->diploid_diversity, 1);
    self_kinship[index] = pg_self_kinship(person);
    digest[index] = (double)(person->digest >> 11);
  }
}

static double *new_zeros(SEXP result, const char *name, int64_t rows, int64_t columns) {
  double *cells = pg_new_matrix(result, name, rows, columns);
  pg_zero(cells, rows * columns);
  return cells;
}

PG_ROUTINE(compare_people) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  const int32_t n = source->n_slots / 2, n_anchors = Rf_length(pg_element(args, "anchors"));
  const int64_t n_listed = Rf_xlength(pg_element(args, "first"));
  const char *names[] = {"to_anchors",     "anchor_variance", "mismatch",        "variance",
                         "shared",         "calls",           "diversity",       "self_kinship",
                         "heterozygosity", "digest",          "total_diversity", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_pair_comparison comparison = {
      .n_anchors = n_anchors,
      .n_listed = n_listed,
      .anchors = people_from(job, args, "anchors", n_anchors, n),
      .first = people_from(job, args, "first", n_listed, n),
      .second = people_from(job, args, "second", n_listed, n),
      .few_gaps = pg_double(args, "few_gaps"),
      .with_anchors = {new_zeros(result, "to_anchors", n, n_anchors),
                       new_zeros(result, "anchor_variance", n, n_anchors)},
      .listed = {pg_new_doubles(result, "mismatch", n_listed),
                 pg_new_doubles(result, "variance", n_listed)},
      .shared = pg_new_doubles(result, "shared", n_listed),
      .people = PG_NEW(job, pg_person, n),
  };
  if (!pg_failed(job) && pg_compare_pairs(job, source, &comparison)) {
    set_people(result, comparison.people, n);
    *pg_new_doubles(result, "total_diversity", 1) = comparison.total_diversity / PG_DIVERSITY_UNITS;
  }
  UNPROTECT(1);
  return result;
}

PG_ROUTINE(place_people) {
  SEXP mismatch = pg_vector(args, "mismatch", REALSXP, PG_ANY_LENGTH);
  const int32_t n_anchors = Rf_ncols(mismatch);
  const int32_t n_terms = Rf_ncols(pg_vector(args, "design", REALSXP, PG_ANY_LENGTH));
  const pg_anchoring given = {
      .n_people = Rf_nrows(mismatch),
      .n_anchors = n_anchors,
      .n_terms = n_terms,
      .mismatch = REAL(mismatch),
      .variance = pg_doubles(args, "variance", Rf_xlength(mismatch)),
      .own = pg_doubles(args, "own", n_anchors),
      .design = pg_doubles(args, "design", (int64_t)n_anchors * n_terms),
      .credible_variance = pg_double(args, "credible_variance"),
      .hidden_kinship = pg_double(args, "hidden_kinship"),
      .hidden_z = pg_double(args, "hidden_z"),
  };
  SEXP terms = PROTECT(Rf_allocMatrix(REALSXP, given.n_people, n_terms));
  pg_place_people(job, &given, REAL(terms));
  UNPROTECT(1);
  return terms;
}

PG_ROUTINE(screen_people) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  if (source == NULL) return R_NilValue;
  const int32_t n = source->n_slots / 2, rank = pg_integer(args, "rank");
  const char *names[] = {"first", "second", "excess", "error", "may_reach", "blind_pairs", ""};
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
  pg_screen screen = {
      .rank = rank,
      .left = pg_doubles(args, "left", (int64_t)n * rank),
      .right = pg_doubles(args, "right", (int64_t)n * rank),
      .n_old = PG_MIN(pg_integer(args, "n_old"), n),
      .reach = pg_integer(args, "reach"),
      .few_gaps = pg_double(args, "few_gaps"),
      .share = pg_double(args, "share"),
      .min_kinship = pg_double(args, "min_kinship"),
      .z_final = pg_double(args, "z_final"),
      .z_screen = pg_double(args, "z_screen"),
      .z_missed = pg_double(args, "z_missed"),
      .blind_pairs = PG_NEW(job, int32_t, n),
  };
  if (!pg_failed(job) && pg_screen_pairs(job, source, &screen)) {
    const int64_t length = screen.n_candidates;
    int32_t *first = pg_new_integers(result, "first", length),
            *second = pg_new_integers(result, "second", length),
            *may_reach = pg_new_flags(result, "may_reach", length);
    double *excess = pg_new_doubles(result, "excess", length),
           *error = pg_new_doubles(result, "error", length);
    for (int64_t index = 0; index < length; index++) {
      first[index] = screen.candidates[index].first + 1;
      second[index] = screen.candidates[index].second + 1;
      may_reach[index] = screen.candidates[index].may_reach;
      excess[index] = screen.candidates[index].excess;
      error[index] = screen.candidates[index].error;
    }
    pg_set(result, "blind_pairs", pg_vector_of(INTSXP, screen.blind_pairs, n));
  }
  UNPROTECT(1);
  return result;
}
