#include "io/toggles.h"

/* One past the last record that is read. The source is not yet checked, so no one number of it may
 * decide how much is allocated. */
static int64_t end_of_records(const pg_source *source) {
  int64_t n = source->join != NULL ? PG_MAX(source->join->n_records, 0) : 0;
  int32_t last = -1;
  for (int32_t i = 0; i < source->n_stores; i++)
    n += PG_MAX(source->stores[i].n_records, 0);
  for (int32_t snp = 0; snp < source->n_snps; snp++)
    last = PG_MAX(last, source->records[snp]);
  return PG_MIN(n, (int64_t)last + 1);
}

/* A shard's tracts can reach past either end of its records. */
static int64_t within(int64_t record, int64_t last) {
  return PG_MAX(0, PG_MIN(record, last));
}

/* A counting sort by record. */
bool pg_source_hide(pg_job *job, pg_source *source, const pg_hidden_tracts *tracts,
                    const int32_t *slots_by_row, int32_t n_rows) {
  const int64_t last = end_of_records(source);
  const int32_t *ends[2] = {tracts->from, tracts->to};
  int64_t *next = PG_NEW(job, int64_t, last + 2);
  int32_t *first_slots = PG_NEW(job, int32_t, (int64_t)n_rows + 1);
  if (next == NULL || first_slots == NULL) return false;
  for (int32_t row = 0; row < n_rows; row++) {
    if (slots_by_row[row] < 1 || slots_by_row[row] > 2) return pg_fail_damaged(job);
    first_slots[row + 1] = first_slots[row] + slots_by_row[row];
  }
  for (int64_t i = 0; i < tracts->n; i++) {
    const int32_t row = tracts->rows[i];
    if (row < 1 || row > n_rows || PG_MIN(ends[0][i], ends[1][i]) == INT32_MIN)
      return pg_fail_damaged(job);
    for (int32_t end = 0; end < 2; end++)
      next[within(ends[end][i], last) + 1] += slots_by_row[row - 1];
  }
  for (int64_t record = 0; record <= last; record++)
    next[record + 1] += next[record];
  const int64_t n_toggles = next[last + 1];
  int32_t *records = PG_NEW(job, int32_t, n_toggles), *slots = PG_NEW(job, int32_t, n_toggles);
  if (records == NULL || slots == NULL) return false;
  for (int64_t record = 0; record <= last; record++) {
    for (int64_t at = next[record]; at < next[record + 1]; at++)
      records[at] = (int32_t)record;
  }
  for (int64_t i = 0; i < tracts->n; i++) {
    for (int32_t slot = first_slots[tracts->rows[i] - 1]; slot < first_slots[tracts->rows[i]];
         slot++) {
      for (int32_t end = 0; end < 2; end++)
        slots[next[within(ends[end][i], last)]++] = slot;
    }
  }
  pg_free(job, next);
  pg_free(job, first_slots);
  source->mask = (pg_mask){n_toggles, records, slots};
  return true;
}
