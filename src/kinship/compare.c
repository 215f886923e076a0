#include "kinship/compare.h"

#include <math.h>

#include "kinship/mismatch.h"

/* The anchors' planes for this many SNPs stay in cache while a group of people meets them. */
enum { CHUNK_SNPS = 8192, GROUP_PEOPLE = 8, GROUP_PAIRS = 1024 };

/* Until the last SNP, `mismatch` and `variance` hold the sums of mismatches and diversity. */
PG_INLINE void compare_group_body(pg_simd simd, const pg_people *people,
                                  const pg_pair_comparison *self, int64_t group) {
  const int64_t n = people->n_people, n_groups = PG_CEIL_DIV(n, GROUP_PEOPLE);
  const int64_t few_gaps = (int64_t)(self->few_gaps * (double)people->n_snps);
  if (group < n_groups) {
    const int64_t end = PG_MIN(n, (group + 1) * GROUP_PEOPLE);
    for (int64_t anchor = 0; anchor < self->n_anchors; anchor++) {
      for (int64_t person = group * GROUP_PEOPLE; person < end; person++) {
        const pg_pair_sums sums =
            pg_compare_people(simd, people, person, self->anchors[anchor], few_gaps);
        self->with_anchors.mismatch[anchor * n + person] += sums.mismatches;
        self->with_anchors.variance[anchor * n + person] += sums.diversity;
      }
    }
    return;
  }
  const int64_t start = (group - n_groups) * GROUP_PAIRS;
  for (int64_t pair = start; pair < PG_MIN(self->n_listed, start + GROUP_PAIRS); pair++) {
    const pg_pair_sums sums =
        pg_compare_people(simd, people, self->first[pair], self->second[pair], few_gaps);
    self->listed.mismatch[pair] += sums.mismatches;
    self->listed.variance[pair] += sums.diversity;
    self->shared[pair] += sums.snps;
  }
}

PG_DISPATCH_CALL(compare_group, compare_group_body(simd, people, self, group),
                 (people, self, group), const pg_people *people, const pg_pair_comparison *self,
                 int64_t group)

static void finish_pair(const pg_pair_comparison *self, pg_mismatches pairs, int64_t pair,
                        int64_t first, int64_t second) {
  const pg_person *a = &self->people[first], *b = &self->people[second];
  const double diversity = pairs.variance[pair];
  pairs.mismatch[pair] = diversity > 0 ? PG_DIVERSITY_UNITS * pairs.mismatch[pair] / diversity : 1;
  pairs.variance[pair] =
      diversity > 0
          ? pg_mismatch_variance(diversity, self->typical_diversity, pg_self_kinship(a),
                                 (double)a->diversity, pg_self_kinship(b), (double)b->diversity)
          : (double)INFINITY;
}

bool pg_compare_pairs(pg_job *job, const pg_source *source, pg_pair_comparison *comparison) {
  pg_people *people = pg_people_open(job, source, PG_MIN(CHUNK_SNPS, source->n_snps));
  if (people == NULL) return false;
  const int64_t n = people->n_people;
  const int64_t n_groups =
      PG_CEIL_DIV(n, GROUP_PEOPLE) + PG_CEIL_DIV(comparison->n_listed, GROUP_PAIRS);
  int64_t total = 0, squares = 0;
  for (int64_t first = 0; first < source->n_snps; first += CHUNK_SNPS) {
    pg_progress(job, (double)first / source->n_snps);
    const int32_t length = (int32_t)PG_MIN(CHUNK_SNPS, source->n_snps - first);
    if (!pg_people_load(job, people, (int32_t)first, length)) return false;
    PG_OMP(parallel for schedule(dynamic) num_threads(pg_threads(job, n_groups / 4)))
    for (int64_t group = 0; group < n_groups; group++)
      compare_group(job->simd, people, comparison, group);
    for (int64_t person = 0; person < n; person++)
      pg_add_person(&comparison->people[person], &people->people[person]);
    total += people->total_diversity;
    squares += people->squared_diversity;
  }
  comparison->total_diversity = (double)total;
  comparison->typical_diversity = pg_typical_diversity(total, squares);
  for (int64_t anchor = 0; anchor < comparison->n_anchors; anchor++) {
    for (int64_t person = 0; person < n; person++)
      finish_pair(comparison, comparison->with_anchors, anchor * n + person, person,
                  comparison->anchors[anchor]);
  }
  for (int64_t pair = 0; pair < comparison->n_listed; pair++) {
    finish_pair(comparison, comparison->listed, pair, comparison->first[pair],
                comparison->second[pair]);
  }
  return true;
}
