#include "markers/mark.h"

#include "base/small.h"
#include "markers/table.h"

enum { WINDOWS_PER_ROUND = 512, NONE = -1, UNKNOWN = -2 };

typedef struct {
  pg_window_reader *reader;
  pg_table table;
  uint64_t *listed;
  int32_t *carried;  /* by slot: its haplotype in the list, NONE or UNKNOWN */
  int32_t *carriers; /* the slots that have one */
  uint8_t *called;
  double *distances;         /* by haplotype */
  double *squares, *freedom; /* this thread's part of pg_marker_counts */
} worker;

/* The one haplotype in [from, to) that has these alleles where they are called; NONE; or UNKNOWN.
 */
static int32_t only_fit(const uint64_t *listed, int32_t from, int32_t to, uint64_t alleles,
                        uint64_t called) {
  int32_t found = NONE, n_fits = 0;
  for (int32_t i = from; i < to; i++) {
    if ((listed[i] & called) != alleles) continue;
    found = i;
    n_fits++;
  }
  return n_fits > 1 ? UNKNOWN : found;
}

/* Fills in what each slot carries, and lists the carriers. Returns their number. */
static int32_t match_slots(const pg_haplotypes *slots, int32_t n_slots, const pg_markers *markers,
                           int32_t window, const worker *own) {
  const int32_t first = markers->starts[window], n_listed = markers->starts[window + 1] - first;
  const int32_t size = markers->sizes[window], n_common = n_listed - markers->n_reserve[window];
  const int32_t n_real = n_slots - markers->n_blank;
  const pg_table table = own->table;
  pg_table_clear(&table);
  for (int32_t i = 0; i < n_listed; i++) {
    own->listed[i] = (uint64_t)(int64_t)markers->haplotypes[first + i];
    *pg_table_find(&table, own->listed[i]) = (pg_table_cell){own->listed[i], i + 1};
  }
  int32_t n_carriers = 0;
  for (int32_t slot = 0; slot < n_slots; slot++) {
    const uint64_t alleles = slots->alleles[slot], called = slots->called[slot];
    int32_t found = UNKNOWN;
    if (slot >= n_real) {
      found = NONE;
    } else if (called == pg_all_places(size)) {
      found = pg_table_find(&table, alleles)->value - 1;
    } else if (called != 0 && 4 * __builtin_popcountll(called) >= 3 * size) {
      found = only_fit(own->listed, 0, n_common, alleles, called);
      if (found == NONE) found = only_fit(own->listed, n_common, n_listed, alleles, called);
    }
    own->carried[slot] = found;
    own->carriers[n_carriers] = slot;
    n_carriers += found >= 0;
  }
  return n_carriers;
}

static void write_records(const worker *own, int32_t n_slots, int32_t n_carriers, int32_t n_listed,
                          bool has_blanks, uint8_t *records) {
  const int64_t plane = PG_CEIL_DIV(n_slots, 8);
  const int32_t least_called = has_blanks ? NONE : 0;
  const int32_t *carried = own->carried, *carriers = own->carriers;
  for (int32_t byte = 0; byte < plane; byte++) {
    uint32_t bits = 0;
#pragma GCC unroll 8
    for (int32_t bit = 0; bit < 8; bit++)
      bits |= (uint32_t)(carried[8 * byte + bit] >= least_called) << bit;
    own->called[byte] = (uint8_t)bits;
  }
  for (int64_t i = 0; i < n_listed; i++) {
    memset(records + 2 * i * plane, 0, (size_t)plane);
    memcpy(records + (2 * i + 1) * plane, own->called, (size_t)plane);
  }
  for (int32_t i = 0; i < n_carriers; i++) {
    const uint32_t slot = (uint32_t)carriers[i];
    records[2 * plane * carried[slot] + slot / 8] |= (uint8_t)(1U << slot % 8);
  }
}

static void count_carriers(const worker *own, int32_t n_carriers, int32_t n_listed,
                           const double *slot_weights, double *frequencies) {
  for (const int32_t *slot = own->carriers; slot < own->carriers + n_carriers; slot++)
    frequencies[own->carried[*slot]] += slot_weights[*slot];
  double total = 0;
  for (int32_t i = 0; i < n_listed; i++)
    total += frequencies[i];
  for (int32_t i = 0; i < n_listed; i++) {
    if (frequencies[i] == 0) continue;
    own->distances[i] = total / frequencies[i] - 1;
    frequencies[i] /= total;
  }
  for (const int32_t *slot = own->carriers; slot < own->carriers + n_carriers; slot++) {
    own->squares[*slot] += own->distances[own->carried[*slot]];
    own->freedom[*slot] += n_listed - 1;
  }
}

static void mark_window(const pg_windows *windows, const pg_markers *markers, int32_t window,
                        const worker *own, uint8_t *records, const pg_marker_counts *counts) {
  const int32_t first = markers->starts[window], n_listed = markers->starts[window + 1] - first;
  const int32_t n_slots = windows->source->n_slots;
  const pg_haplotypes *slots = pg_read_window(own->reader, window);
  if (slots == NULL) return;
  const int32_t n_carriers = match_slots(slots, n_slots, markers, window, own);
  write_records(own, n_slots, n_carriers, n_listed, markers->n_blank > 0,
                records + 2 * (int64_t)PG_CEIL_DIV(n_slots, 8) * first);
  count_carriers(own, n_carriers, n_listed, counts->slot_weights, counts->frequencies + first);
  counts->n_carriers[window] = n_carriers;
}

/* The most haplotypes of any window, or NONE if the markers are out of range. */
static int32_t longest_list(const pg_markers *markers, int32_t n_windows) {
  int32_t longest = 0;
  if (markers->n_blank < 0) return NONE;
  if (markers->starts[0] != 0 || markers->starts[n_windows] != markers->n_haplotypes) return NONE;
  for (int32_t i = 0; i < n_windows; i++) {
    if (markers->starts[i + 1] < markers->starts[i]) return NONE;
    if (markers->sizes[i] < 1 || markers->sizes[i] > PG_WINDOW_SNPS) return NONE;
    const int32_t n_listed = markers->starts[i + 1] - markers->starts[i];
    if (markers->n_reserve[i] < 0 || markers->n_reserve[i] > n_listed) return NONE;
    longest = PG_MAX(longest, n_listed);
  }
  const double last = (double)pg_all_places(PG_WINDOW_SNPS);
  for (int32_t i = 0; i < markers->n_haplotypes; i++) {
    if (!(markers->haplotypes[i] >= 0 && markers->haplotypes[i] <= last)) return NONE;
  }
  return longest;
}

static worker new_worker(pg_job *job, const pg_windows *windows, int32_t longest) {
  const int32_t n_slots = windows->source->n_slots, padded = PG_ROUND_UP(n_slots, 8);
  const worker own = {
      .reader = pg_window_reader_open(job, windows),
      .table = pg_table_new(job, 4 * longest),
      .listed = PG_NEW(job, uint64_t, longest),
      .carried = PG_NEW(job, int32_t, padded),
      .carriers = PG_NEW(job, int32_t, n_slots),
      .called = PG_NEW(job, uint8_t, padded / 8),
      .distances = PG_NEW(job, double, longest),
      .squares = PG_NEW(job, double, n_slots),
      .freedom = PG_NEW(job, double, n_slots),
  };
  for (int32_t slot = n_slots; slot < padded && own.carried != NULL; slot++)
    own.carried[slot] = UNKNOWN;
  return own;
}

bool pg_mark_haplotypes(pg_job *job, const pg_windows *windows, const pg_markers *markers,
                        uint8_t *records, const pg_marker_counts *counts) {
  const int32_t n_windows = windows->n_windows, threads = pg_threads(job, n_windows);
  const int32_t longest = longest_list(markers, n_windows);
  if (longest == NONE) return pg_fail_windows(job);
  worker *workers = PG_NEW(job, worker, threads);
  if (workers == NULL) return false;
  for (int32_t i = 0; i < threads; i++)
    workers[i] = new_worker(job, windows, longest);
  for (int32_t first = 0; first < n_windows && !pg_failed(job); first += WINDOWS_PER_ROUND) {
    pg_progress(job, (double)first / n_windows);
    PG_OMP(parallel for schedule(static) num_threads(threads))
    for (int32_t window = first; window < PG_MIN(first + WINDOWS_PER_ROUND, n_windows); window++)
      mark_window(windows, markers, window, &workers[pg_thread_id()], records, counts);
  }
  for (int32_t i = 0; i < threads && !pg_failed(job); i++) {
    pg_add(counts->squares, 1, workers[i].squares, windows->source->n_slots);
    pg_add(counts->freedom, 1, workers[i].freedom, windows->source->n_slots);
  }
  return !pg_failed(job);
}
