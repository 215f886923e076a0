#include "io/tracts.h"

/* The first index in [low, high) whose value is at least `target`, or `high`. */
static int32_t first_at_least(const int32_t *values, int32_t low, int32_t high, int64_t target) {
  int32_t n = high - low;
  for (; n > 1; n -= n / 2)
    low += values[low + n / 2 - 1] < target ? n / 2 : 0;
  return low + (n == 1 && values[low] < target);
}

static bool is_visible(const pg_tracts *tracts, int32_t tract) {
  const int32_t ancestry = tracts->ancestry[tract];
  return ancestry >= 1 && ancestry <= tracts->n_ancestries && tracts->kept[ancestry - 1] &&
         (tracts->permille == NULL || tracts->permille[tract] >= tracts->min_permille);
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

int32_t pg_hidden_ranges(const pg_tracts *tracts, const pg_sites *sites, const int32_t *strands,
                         int32_t *from, int32_t *to) {
  range_list ranges = {0, from, to};
  int32_t after_visible = 0;
  for (int32_t stretch = 0; stretch < sites->n_stretches; stretch++) {
    const int32_t chromosome = sites->chromosomes[stretch];
    const int32_t strand = chromosome > 0 ? strands[chromosome - 1] : 0;
    if (strand == 0) continue;
    const int32_t low = sites->offsets[stretch], high = sites->offsets[stretch + 1];
    const int32_t stop = tracts->offsets[strand];
    int32_t tract =
        first_at_least(tracts->end, tracts->offsets[strand - 1], stop, sites->positions[low]);
    for (; tract < stop && tracts->start[tract] <= sites->positions[high - 1]; tract++) {
      if (!is_visible(tracts, tract)) continue;
      const int32_t first = first_at_least(sites->positions, low, high, tracts->start[tract]);
      const int32_t end = first_at_least(sites->positions, low, high, tracts->end[tract] + 1LL);
      if (first >= end) continue;
      hide(&ranges, sites, after_visible, first);
      after_visible = end;
    }
  }
  hide(&ranges, sites, after_visible, sites->n_snps);
  return ranges.n;
}
