#include "ancestry/tracts.h"

#include <math.h>

enum { HAPLOTYPES_PER_THREAD = 4096 };

typedef enum { UNKNOWN, KEPT, OTHER } tract_kind;

static tract_kind kind_of(const pg_tracts *tracts, int32_t tract) {
  const int32_t ancestry = tracts->ancestry[tract];
  if (ancestry < 1 || ancestry > tracts->n_ancestries) return UNKNOWN;
  return tracts->kept[ancestry - 1] ? KEPT : OTHER;
}

static bool is_visible(const pg_tracts *tracts, int32_t tract) {
  return kind_of(tracts, tract) == KEPT &&
         (tracts->permille == NULL || tracts->permille[tract] >= tracts->min_permille);
}

/* The line through n rising points (x, y), at an `at` within their range. */
static double interpolate(const double *x, const double *y, int32_t n, double at) {
  int32_t low = 0;
  for (int32_t left = n - 1; left > 1; left -= left / 2)
    low += x[low + left / 2] <= at ? left / 2 : 0;
  const double width = x[low + 1] - x[low];
  return width > 0 ? y[low] + (y[low + 1] - y[low]) * (at - x[low]) / width : y[low];
}

/* The position that lies the trim's size after (direction 1) or before (-1) this one. */
static double shifted(const pg_trim *trim, int32_t chromosome, double position, double direction) {
  if (trim->offsets == NULL) return position + direction * trim->size;
  const int32_t first = trim->offsets[chromosome - 1], n = trim->offsets[chromosome] - first;
  const double *pos = trim->pos + first, *cm = trim->cm + first;
  const double on_map = PG_MIN(PG_MAX(position, pos[0]), pos[n - 1]);
  const double target = interpolate(pos, cm, n, on_map) + direction * trim->size;
  if (target < cm[0] || target > cm[n - 1]) return direction * INFINITY;
  return interpolate(cm, pos, n, target);
}

/* The positions that trimming leaves of the kept tracts up to `last`. */
typedef struct {
  int32_t last;
  int64_t lower, upper;
} bounds;

/* Moves `edge` to the farthest kept tract in this direction. True if another ancestry follows. */
static bool reaches_switch(const pg_tracts *tracts, int32_t homolog, int32_t *edge, int32_t step) {
  for (int32_t tract = *edge;
       tract >= tracts->offsets[homolog - 1] && tract < tracts->offsets[homolog]; tract += step) {
    if (kind_of(tracts, tract) == OTHER) return true;
    if (kind_of(tracts, tract) == KEPT) *edge = tract;
  }
  return false;
}

static bounds bounds_around(const pg_tracts *tracts, int32_t chromosome, int32_t homolog,
                            int32_t tract) {
  const double rounding = 1e-3, beyond = 1e10;
  double lower = 0, upper = beyond;
  int32_t first = tract, last = tract;
  if (reaches_switch(tracts, homolog, &first, -1))
    lower = ceil(shifted(&tracts->trim, chromosome, tracts->start[first], 1) - rounding);
  if (reaches_switch(tracts, homolog, &last, 1))
    upper = floor(shifted(&tracts->trim, chromosome, tracts->end[last], -1) + rounding);
  return (bounds){last, (int64_t)fmin(lower, beyond), (int64_t)fmax(upper, -1)};
}

typedef struct {
  int32_t n, *from, *to;
} range_list;

/* Hides the SNPs from `first` up to but not including `end`. */
static void hide(range_list *ranges, const pg_sites *sites, int32_t first, int32_t end) {
  if (first >= end) return;
  if (ranges->from != NULL) {
    ranges->from[ranges->n] = sites->records[first];
    ranges->to[ranges->n] = sites->records[end - 1] + 1;
  }
  ranges->n++;
}

/* Returns the number of a haplotype's ranges, and writes them unless `from` is NULL. */
static int32_t hidden_ranges(const pg_haplotype_calls *calls, int32_t haplotype, int32_t *from,
                             int32_t *to) {
  const pg_tracts *tracts = &calls->tracts;
  const pg_sites *sites = &calls->sites;
  range_list ranges = {0, from, to};
  int32_t after_visible = 0;
  for (int32_t stretch = 0; stretch < sites->n_stretches; stretch++) {
    const int32_t chromosome = sites->chromosomes[stretch];
    const int32_t homolog = pg_homolog_of(calls, haplotype, stretch);
    if (homolog == 0) continue;
    const int32_t low = sites->offsets[stretch], high = sites->offsets[stretch + 1];
    const int32_t stop = tracts->offsets[homolog];
    int32_t tract =
        pg_first_at_least(tracts->end, tracts->offsets[homolog - 1], stop, sites->positions[low]);
    bounds left = {tracts->trim.size > 0 ? -1 : stop, 0, INT32_MAX};
    for (; tract < stop && tracts->start[tract] <= sites->positions[high - 1]; tract++) {
      if (!is_visible(tracts, tract)) continue;
      if (tract > left.last) left = bounds_around(tracts, chromosome, homolog, tract);
      const int64_t lower = PG_MAX(left.lower, tracts->start[tract]);
      const int64_t upper = PG_MIN(left.upper, tracts->end[tract]);
      const int32_t first = pg_first_at_least(sites->positions, low, high, lower);
      const int32_t end = pg_first_at_least(sites->positions, low, high, upper + 1);
      if (first >= end) continue;
      hide(&ranges, sites, after_visible, first);
      after_visible = end;
    }
  }
  hide(&ranges, sites, after_visible, sites->n_snps);
  return ranges.n;
}

const int64_t *pg_count_hidden(pg_job *job, const pg_haplotype_calls *calls) {
  const int32_t n = calls->n_haplotypes;
  int64_t *offsets = PG_NEW(job, int64_t, n + 1LL);
  if (offsets == NULL) return NULL;
  PG_OMP(parallel for schedule(static) num_threads(pg_threads(job, n / HAPLOTYPES_PER_THREAD)))
  for (int32_t i = 0; i < n; i++)
    offsets[i + 1] = hidden_ranges(calls, i, NULL, NULL);
  for (int32_t i = 0; i < n; i++)
    offsets[i + 1] += offsets[i];
  pg_progress(job, 0.5);
  return offsets;
}

void pg_list_hidden(const pg_job *job, const pg_haplotype_calls *calls, const int64_t *offsets,
                    const int32_t *rows, pg_ranges ranges) {
  const int32_t n = calls->n_haplotypes;
  (void)job; /* without OpenMP */
  PG_OMP(parallel for schedule(static) num_threads(pg_threads(job, n / HAPLOTYPES_PER_THREAD)))
  for (int32_t i = 0; i < n; i++) {
    hidden_ranges(calls, i, ranges.from + offsets[i], ranges.to + offsets[i]);
    for (int64_t range = offsets[i]; range < offsets[i + 1]; range++)
      ranges.row[range] = rows[i];
  }
}

bool pg_tracts_are_sound(const pg_tracts *tracts, int64_t n_tracts) {
  bool sound = tracts->offsets[tracts->n_homologs] == n_tracts;
  for (int32_t i = 0; i < tracts->n_homologs; i++)
    sound &= tracts->offsets[i] <= tracts->offsets[i + 1];
  return sound;
}
