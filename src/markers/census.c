#include "markers/census.h"

#include "markers/table.h"

/* Each thread takes as many windows in a round as have this many slots in all. */
enum { SLOTS_PER_ROUND = 1 << 15 };

typedef struct {
  pg_window_reader *reader;
  pg_table table;
  pg_table_cell **seen;    /* each haplotype's cell */
  pg_table_cell **carried; /* the cell of each slot with every call */
  int32_t *complete_slots;
} worker;

/* Writes a window's entries of the two lists, each with room for n_slots, and leaves the table
 * empty. */
static void count_window(const pg_windows *windows, int32_t window, const worker *own,
                         const pg_census *census, pg_table_cell *listed, pg_table_cell *reserve) {
  const pg_haplotypes *slots = pg_read_window(own->reader, window);
  if (slots == NULL) return;
  const pg_table table = own->table;
  const int32_t n_snps = windows->starts[window + 1] - windows->starts[window];
  const int32_t n_slots = windows->source->n_slots;
  int32_t n_seen = 0, n_listed = 0, n_reserve = 0, complete = 0;
  int64_t other_calls = 0;
  for (int32_t slot = 0; slot < n_slots; slot++) {
    if (slots->called[slot] != pg_all_places(n_snps)) {
      if (slots->called[slot] != 0) other_calls += __builtin_popcountll(slots->called[slot]);
      continue;
    }
    pg_table_cell *cell = pg_table_find(&table, slots->alleles[slot]);
    cell->haplotype = slots->alleles[slot];
    own->seen[n_seen] = own->carried[complete] = cell;
    n_seen += cell->value++ == 0;
    own->complete_slots[complete++] = slot;
  }
  const int32_t fewest = PG_MAX(2, PG_CEIL_DIV(complete, PG_MOST_LISTED));
  for (int32_t i = 0; i < complete; i++) {
    reserve[n_reserve] = (pg_table_cell){own->carried[i]->haplotype, own->complete_slots[i] + 1};
    n_reserve += own->carried[i]->value == fewest - 1;
  }
  for (int32_t i = 0; i < n_seen; i++) {
    listed[n_listed] = *own->seen[i];
    n_listed += own->seen[i]->value >= fewest;
    own->seen[i]->value = 0;
  }
  census->complete[window] = complete;
  census->calls[window] = (double)complete * n_snps + (double)other_calls;
  census->listed.by_window[window] = n_listed;
  census->reserve.by_window[window] = n_reserve;
}

static void append_window(pg_job *job, pg_haplotype_list *list, int32_t window,
                          const pg_table_cell *entries) {
  const int32_t n = list->by_window[window];
  if (list->length + n > list->capacity) {
    list->capacity = 2 * (list->length + n);
    list->haplotypes = pg_grow(job, list->haplotypes, list->capacity, sizeof *list->haplotypes);
    list->numbers = pg_grow(job, list->numbers, list->capacity, sizeof *list->numbers);
  }
  if (pg_failed(job)) return;
  for (int32_t i = 0; i < n; i++) {
    list->haplotypes[list->length] = (double)(int64_t)entries[i].haplotype;
    list->numbers[list->length++] = entries[i].value;
  }
}

bool pg_take_census(pg_job *job, const pg_windows *windows, pg_census *census) {
  const int32_t threads = pg_threads(job, windows->n_windows), n_slots = windows->source->n_slots;
  const int32_t round = threads * (SLOTS_PER_ROUND / (n_slots + 1) + 1);
  const int64_t room = n_slots;
  pg_table_cell *listed = PG_NEW(job, pg_table_cell, (room * round));
  pg_table_cell *reserve = PG_NEW(job, pg_table_cell, (room * round));
  worker *workers = PG_NEW(job, worker, threads);
  for (int32_t i = 0; i < threads && workers != NULL; i++) {
    workers[i] = (worker){pg_window_reader_open(job, windows), pg_table_new(job, n_slots),
                          PG_NEW(job, pg_table_cell *, room), PG_NEW(job, pg_table_cell *, room),
                          PG_NEW(job, int32_t, room)};
  }
  if (listed == NULL || reserve == NULL || workers == NULL) return false;
  for (int32_t first = 0; first < windows->n_windows && !pg_failed(job); first += round) {
    const int32_t n = PG_MIN(round, windows->n_windows - first);
    pg_progress(job, (double)first / windows->n_windows);
    PG_OMP(parallel for schedule(static) num_threads(threads))
    for (int32_t i = 0; i < n; i++) {
      count_window(windows, first + i, &workers[pg_thread_id()], census, listed + i * room,
                   reserve + i * room);
    }
    for (int32_t i = 0; i < n && !pg_failed(job); i++) {
      append_window(job, &census->listed, first + i, listed + i * room);
      append_window(job, &census->reserve, first + i, reserve + i * room);
    }
  }
  return !pg_failed(job);
}
