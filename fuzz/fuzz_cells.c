/* Narrow tables: tract BED, breakpoints and .lanc. The first byte chooses the separator. */
#include "fuzz.h"
#include "io/cells.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 1) return 0;
  pg_job job = {.threads = 1};
  pg_cells cells = {.kinds = "tpnt"};
  if (pg_cells_read(&job, &cells, fuzz_file(data + 1, size - 1), "\t ,;"[data[0] % 4])) {
    int64_t n_strings = 0;
    for (int64_t i = 0; i < cells.text.size; i++)
      n_strings += cells.text.bytes[i] == '\0';
    if (n_strings != 2 * cells.n_rows) abort();
    if (cells.numbers.size != 2 * cells.n_rows * (int64_t)sizeof(double)) abort();
  }
  pg_job_end(&job);
  job = (pg_job){.threads = 1};
  pg_whole_numbers_read(&job, &(pg_buffer){0}, fuzz_path, ':');
  pg_job_end(&job);
  return 0;
}
