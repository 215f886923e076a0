/* Beagle 3 and RFMix 1 alleles. The first byte chooses the layout. */
#include "fuzz.h"
#include "io/allele_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 1) return 0;
  pg_job job = {.threads = 1};
  const char *path = fuzz_file(data + 1, size - 1);
  pg_lines *files[] = {pg_lines_open(&job, path), pg_lines_open(&job, path)};
  const int32_t n = 1 + data[0] % 16, n_haplotypes[] = {n, n};
  pg_allele_text text = {
      .n_files = 2, .files = files, .n_haplotypes = n_haplotypes, .has_markers = data[0] / 16 % 2};
  if (pg_allele_text_read(&job, &text) &&
      text.records.size != 2LL * text.n_snps * PG_CEIL_DIV(2 * n, 8))
    abort();
  pg_job_end(&job);
  return 0;
}
