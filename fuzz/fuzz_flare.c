/* FLARE's calls, with and without posteriors. */
#include "ancestry/flare.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  enum { N_ANCESTRIES = 3 };
  pg_job job = {.threads = 1};
  pg_vcf *vcf = pg_vcf_open(&job, fuzz_file(data, size));
  pg_flare_calls calls = {0};
  if (vcf != NULL && pg_flare_read(vcf, N_ANCESTRIES, size % 2 == 0, &calls)) {
    const pg_flare_run *runs = (const pg_flare_run *)calls.runs.bytes;
    for (size_t i = 0; i < (size_t)calls.runs.size / sizeof *runs; i++) {
      if (runs[i].start > runs[i].end || runs[i].ancestry >= N_ANCESTRIES ||
          runs[i].permille > 1000 || runs[i].stretch >= calls.n_stretches)
        abort();
    }
  }
  pg_job_end(&job);
  return 0;
}
