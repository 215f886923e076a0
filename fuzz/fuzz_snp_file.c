/* .bim, .pvar and .snp files. */
#include <string.h>

#include "fuzz.h"
#include "io/snp_file.h"

static void parse(const char *path, bool id_first) {
  pg_job job = {.threads = 1};
  pg_snp_table table = {0};
  if (pg_snp_file_read(&job, path, id_first, &table)) {
    int64_t at = 0;
    for (int64_t field = 0; field < 4 * table.n_snps; field++) {
      if (field % 4 == 0 && ((double *)table.starts.bytes)[field / 4] != (double)at) abort();
      at += (int64_t)strlen((char *)table.text.bytes + at) + 1;
    }
    if (at != table.text.size) abort();
  }
  pg_job_end(&job);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  parse(fuzz_file(data, size), size % 2);
  return 0;
}
