#include "io/matrix.h"

#include "base/simd.h"
#include "io/byte_buffer.h"
#include "io/decode.h"
#include "io/words.h"

enum { SNPS_PER_READ = 256, READS_PER_TASK = 16, TASKS_PER_THREAD = 8 };

PG_INLINE void spell_counts_body(const int32_t *restrict counts, int64_t n,
                                 uint8_t *restrict digits) {
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    digits[i] = (uint8_t)(counts[i] < 0 ? '9' : '0' + counts[i]);
}
PG_DISPATCH(spell_counts, (counts, n, digits), const int32_t *counts, int64_t n, uint8_t *digits)

static void pack_alleles(const uint8_t *digits, int64_t plane_bytes, uint8_t *record) {
  for (int64_t byte = 0; byte < plane_bytes; byte++) {
    const uint64_t eight = pg_load_u64(digits + 8 * byte);
    record[byte] = pg_bytes_equal_to(eight, '1');
    record[plane_bytes + byte] = record[byte] | pg_bytes_equal_to(eight, '0');
  }
}

bool pg_pack_matrix(pg_job *job, const int32_t *counts, const pg_store *store, uint8_t *bytes) {
  const bool are_alleles = store->codec == PG_CODEC_PLANES;
  const int32_t n = are_alleles ? store->n_slots : store->n_slots / 2;
  const int64_t stride = pg_record_bytes(store);
  uint8_t *digits = PG_NEW(job, uint8_t, n + 8LL), *record = PG_NEW(job, uint8_t, stride + 1);
  if (pg_failed(job)) return false;
  for (int64_t snp = 0; snp < store->n_records; snp++) {
    spell_counts(job->simd, counts + snp * n, n, digits);
    if (are_alleles) {
      pack_alleles(digits, stride / 2, record);
    } else {
      (void)pg_pack_digits(job->simd, digits, n, record);
    }
    memcpy(bytes + snp * stride, record, (size_t)stride);
    if (snp % SNPS_PER_READ == 0) pg_progress(job, (double)snp / store->n_records);
  }
  return true;
}

typedef void (*snp_visitor)(const void *context, int64_t snp, const uint64_t *alleles,
                            const uint64_t *called);

static void visit_task(pg_cursor *cursor, int64_t first, int64_t end, snp_visitor visit,
                       const void *context) {
  for (; first < end; first += SNPS_PER_READ) {
    const pg_chunk *block =
        pg_cursor_read(cursor, (int32_t)first, (int32_t)PG_MIN(SNPS_PER_READ, end - first));
    for (int64_t snp = 0; block != NULL && snp < block->n_snps; snp++)
      visit(context, first + snp, block->alleles + snp * block->words,
            block->called + snp * block->words);
  }
}

/* Visits every SNP once, on any thread. */
static bool visit_snps(pg_job *job, const pg_source *source, snp_visitor visit,
                       const void *context) {
  const int64_t task_snps = (int64_t)SNPS_PER_READ * READS_PER_TASK, n_snps = source->n_snps;
  const int32_t threads = pg_threads(job, n_snps / task_snps);
  pg_cursor **cursors = PG_NEW(job, pg_cursor *, threads);
  for (int32_t i = 0; i < threads && !pg_failed(job); i++)
    cursors[i] = pg_cursor_open(job, source, SNPS_PER_READ);
  const int64_t round_snps = task_snps * TASKS_PER_THREAD * threads;
  for (int64_t start = 0; start < n_snps && !pg_failed(job); start += round_snps) {
    const int64_t end = PG_MIN(start + round_snps, n_snps);
    PG_OMP(parallel for schedule(static) num_threads(threads))
    for (int64_t first = start; first < end; first += task_snps)
      visit_task(cursors[pg_thread_id()], first, PG_MIN(first + task_snps, end), visit, context);
    pg_progress(job, (double)end / (double)n_snps);
  }
  return !pg_failed(job);
}

typedef struct {
  int32_t n_rows;
  const int32_t *ploidy;
  int32_t *counts;
} unpacking;

static void unpack_snp(const void *context, int64_t snp, const uint64_t *alleles,
                       const uint64_t *called) {
  const unpacking self = *(const unpacking *)context;
  int32_t *counts = self.counts + snp * self.n_rows;
  for (int32_t row = 0, slot = 0; row < self.n_rows; slot += self.ploidy[row++]) {
    const int32_t last = slot + self.ploidy[row] - 1;
    const int32_t sum = pg_bit(alleles, slot) + ((last > slot) & pg_bit(alleles, last));
    counts[row] = pg_bit(called, slot) && pg_bit(called, last) ? sum : PG_MISSING_COUNT;
  }
}

bool pg_unpack_matrix(pg_job *job, const pg_source *source, int32_t n_rows, const int32_t *ploidy,
                      int32_t *counts) {
  return visit_snps(job, source, unpack_snp, &(unpacking){n_rows, ploidy, counts});
}

typedef struct {
  uint8_t *records;
  int64_t plane_bytes;
} copying;

static void copy_plane(const uint64_t *words, int64_t n_bytes, uint8_t *to) {
  int64_t byte = 0;
  for (; byte + 8 <= n_bytes; byte += 8)
    pg_store_u64(to + byte, words[byte / 8]);
  for (; byte < n_bytes; byte++)
    to[byte] = (uint8_t)(words[byte / 8] >> byte % 8 * 8);
}

static void copy_snp(const void *context, int64_t snp, const uint64_t *alleles,
                     const uint64_t *called) {
  const copying self = *(const copying *)context;
  copy_plane(alleles, self.plane_bytes, self.records + 2 * snp * self.plane_bytes);
  copy_plane(called, self.plane_bytes, self.records + (2 * snp + 1) * self.plane_bytes);
}

bool pg_copy_source(pg_job *job, const pg_source *source, uint8_t *records) {
  return visit_snps(job, source, copy_snp, &(copying){records, PG_CEIL_DIV(source->n_slots, 8)});
}
