/* .bim, .pvar and .snp files. The arrays have exactly the measured sizes. */
#include <string.h>

#include "fuzz.h"
#include "io/snp_file.h"

static void parse(const char *path, bool id_first) {
  pg_job job = {.threads = 1};
  pg_snp_table table;
  if (pg_snp_file_measure(&job, path, &table)) {
    table.cm = malloc((size_t)table.n_snps * sizeof(double));
    table.pos = malloc((size_t)table.n_snps * sizeof(double));
    table.starts = malloc((size_t)table.n_snps * sizeof(double));
    table.text = malloc((size_t)table.text_bytes);
    if (pg_snp_file_parse(&job, path, id_first, &table)) {
      int64_t at = 0;
      for (int64_t field = 0; field < 4 * table.n_snps; field++) {
        if (field % 4 == 0 && table.starts[field / 4] != (double)at) abort();
        at += (int64_t)strlen(table.text + at) + 1;
      }
      if (at != table.text_bytes) abort();
    }
    free(table.cm);
    free(table.pos);
    free(table.starts);
    free(table.text);
  }
  pg_job_end(&job);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  parse(fuzz_file(data, size), size % 2);
  return 0;
}
