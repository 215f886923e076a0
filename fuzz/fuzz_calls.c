/* Wide tables of ancestry calls. The first three bytes choose the layout. */
#include "ancestry/calls.h"
#include "fuzz.h"

/* Each homolog's runs must follow one another, and differ. */
static void check_runs(const pg_calls *calls, const pg_runs *runs) {
  int64_t run = 0;
  for (int64_t homolog = 0; homolog < pg_calls_homologs(calls); homolog++) {
    if (runs->sizes[homolog] < 1) abort();
    for (int32_t i = 0; i < runs->sizes[homolog]; i++, run++) {
      if (runs->first[run] < 1 || runs->first[run] > runs->last[run]) abort();
      if (i > 0 && runs->code[run] == runs->code[run - 1] &&
          runs->permille[run] == runs->permille[run - 1])
        abort();
    }
  }
  if (run != calls->n_changes) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 3) return 0;
  pg_job job = {.threads = 1};
  pg_calls calls = {.layout = {.path = fuzz_file(data + 3, size - 3),
                               .separator = "\t ,;"[data[0] % 4],
                               .skip = data[0] / 4 % 2,
                               .transposed = data[0] / 8 % 2,
                               .n_leading = data[1] % 8,
                               .n_positions = data[1] / 32 % 4,
                               .n_classes = data[1] / 8 % 4,
                               .n_columns = 1 + data[2] % 16}};
  pg_calls_read(&job, &calls, 1, 0);
  const pg_runs runs = {.sizes = PG_NEW(&job, int32_t, pg_calls_homologs(&calls)),
                        .first = PG_NEW(&job, int32_t, calls.n_changes),
                        .last = PG_NEW(&job, int32_t, calls.n_changes),
                        .code = PG_NEW(&job, int32_t, calls.n_changes),
                        .permille = PG_NEW(&job, int32_t, calls.n_changes)};
  if (!pg_failed(&job) && pg_calls_runs(&job, &calls, &runs)) check_runs(&calls, &runs);
  pg_job_end(&job);
  return 0;
}
