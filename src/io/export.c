#include "io/export.h"

#include <errno.h>
#include <stdio.h>

#include "io/bgzf.h"
#include "io/words.h"

enum { TASK_BYTES = 1 << 20, SITE_BYTES = 64 };

typedef struct {
  _Alignas(64) pg_buffer plain;
  pg_buffer compressed;
  pg_cursor *cursor;
  pg_bgzf *compressor;
} worker;

typedef struct {
  pg_job *job;
  const pg_export *plan;
  bool one_slot_each;
  int64_t record_bytes;   /* the most that one SNP's genotypes take */
  uint8_t even_separator; /* that of every sample, or 1 if they differ */
  uint8_t cells[256][8];  /* two samples' text, by their four allele bits and four called bits */
  FILE *file;
} writer;

/* The bits of 32 samples, two each. A sample's only slot is doubled. */
static uint64_t pairs_at(const writer *self, const uint64_t *plane, int32_t first_sample) {
  if (!self->one_slot_each) return plane[first_sample / 32];
  return 3 * pg_spread_bits((uint32_t)(plane[first_sample / 64] >> first_sample % 64));
}

static uint64_t alleles_at(const writer *self, const uint64_t *plane, int32_t first_sample) {
  const uint64_t pairs = pairs_at(self, plane, first_sample);
  return self->plan->other_allele ? ~pairs : pairs;
}

/* Two, one and no counted alleles are 00, 10 and 11; missing is 01. `whole` has the lower bit of
 * each sample that is called. */
static uint64_t bed_codes(uint64_t a, uint64_t whole) {
  return (~(whole & (a | a >> 1)) & PG_LOW_BITS) | (whole & ~(a & a >> 1)) << 1;
}

/* The number of counted alleles; missing is 11. */
static uint64_t geno_codes(uint64_t a, uint64_t whole) {
  return ((a & PG_LOW_BITS) + (a >> 1 & PG_LOW_BITS)) | 3 * (~whole & PG_LOW_BITS);
}

static uint64_t reverse_pairs_in_bytes(uint64_t word) {
  const uint64_t nibbles = 0x0f * PG_BYTE_ONES, pairs = 0x33 * PG_BYTE_ONES;
  word = (word & nibbles) << 4 | (word >> 4 & nibbles);
  return (word & pairs) << 2 | (word >> 2 & pairs);
}

/* A record of a .bed or .geno file. The first sample is lowest in the one, highest in the other. */
static uint8_t *format_packed(const writer *self, const uint64_t *alleles, const uint64_t *called,
                              uint8_t *out) {
  const int32_t n = self->plan->n_samples;
  const bool is_bed = self->plan->format == PG_EXPORT_BED;
  for (int32_t first = 0; first < n; first += 32) {
    const uint64_t a = alleles_at(self, alleles, first), c = pairs_at(self, called, first);
    const uint64_t whole = c & c >> 1 & PG_LOW_BITS;
    uint64_t word = is_bed ? bed_codes(a, whole) : geno_codes(a, whole);
    if (n - first < 32) word &= ((uint64_t)1 << 2 * (n - first)) - 1;
    pg_store_u64(out + first / 4, is_bed ? word : reverse_pairs_in_bytes(word));
  }
  const int64_t used = PG_CEIL_DIV(n, 4);
  memset(out + used, 0, (size_t)(self->record_bytes - used));
  return out + self->record_bytes;
}

/* Half a call is written as phased, since it says which haplotype is known. */
static uint8_t *format_call(uint64_t alleles, uint64_t called, uint8_t separator, uint8_t *out) {
  if (separator == '/' && (called & 3) == 3 && (alleles & 3) == 1) alleles = 2; /* 0/1, not 1/0 */
  *out++ = '\t';
  *out++ = called & 1 ? (uint8_t)('0' + (alleles & 1)) : '.';
  if (separator == 0) return out;
  *out++ = (called ^ called >> 1) & 1 ? '|' : separator;
  *out++ = called & 2 ? (uint8_t)('0' + (alleles >> 1 & 1)) : '.';
  return out;
}

static void tabulate_cells(writer *self) {
  const uint8_t *separators = self->plan->separators;
  self->even_separator = separators[0];
  for (int32_t i = 0; i < self->plan->n_samples; i++) {
    if (separators[i] != separators[0]) self->even_separator = 1;
  }
  for (uint64_t bits = 0; bits < 256; bits++) {
    uint8_t *second = format_call(bits, bits >> 4, separators[0], self->cells[bits]);
    format_call(bits >> 2, bits >> 6, separators[0], second);
  }
}

static uint8_t *format_calls(const writer *self, const uint64_t *alleles, const uint64_t *called,
                             uint8_t *out) {
  const int32_t n = self->plan->n_samples, pair_bytes = self->even_separator == 0 ? 4 : 8;
  const bool even = self->even_separator != 1;
  for (int32_t first = 0; first < n; first += 32) {
    uint64_t a = alleles_at(self, alleles, first), c = pairs_at(self, called, first);
    const int32_t end = PG_MIN(first + 32, n);
    int32_t i = first;
    for (; even && i + 1 < end; i += 2, a >>= 4, c >>= 4, out += pair_bytes)
      memcpy(out, self->cells[(a & 15) | (c & 15) << 4], sizeof self->cells[0]);
    for (; i < end; i++, a >>= 2, c >>= 2)
      out = format_call(a, c, self->plan->separators[i], out);
  }
  *out++ = '\n';
  return out;
}

static void format_snps(const writer *self, worker *mine, int32_t first, int32_t n_snps) {
  const pg_export_sites *sites = &self->plan->sites;
  const pg_export_format format = self->plan->format;
  if (format == PG_EXPORT_BIM || format == PG_EXPORT_SNP) {
    for (int32_t snp = first; snp < first + n_snps; snp++) {
      if (!pg_append_snp_line(self->job, sites, snp, format == PG_EXPORT_SNP, &mine->plain)) return;
    }
    return;
  }
  const pg_chunk *block = pg_cursor_read(mine->cursor, first, n_snps);
  const bool is_vcf = format >= PG_EXPORT_VCF;
  for (int32_t snp = 0; snp < n_snps && block != NULL; snp++) {
    if (is_vcf && !pg_append_vcf_site(self->job, sites, first + snp, &mine->plain)) return;
    uint8_t *out = pg_buffer_reserve(self->job, &mine->plain, self->record_bytes);
    if (out == NULL) return;
    const int64_t offset = (int64_t)snp * block->words;
    out = (is_vcf ? format_calls : format_packed)(self, block->alleles + offset,
                                                  block->called + offset, out);
    mine->plain.size = out - mine->plain.bytes;
  }
}

static void compress_text(const writer *self, worker *mine) {
  for (int64_t done = 0; done < mine->plain.size && mine->compressor != NULL;
       done += PG_BGZF_PAYLOAD) {
    uint8_t *block = pg_buffer_reserve(self->job, &mine->compressed, PG_BGZF_MAX);
    if (block == NULL) return;
    const int32_t size = (int32_t)PG_MIN(PG_BGZF_PAYLOAD, mine->plain.size - done);
    mine->compressed.size +=
        pg_bgzf_deflate(mine->compressor, mine->plain.bytes + done, size, block);
  }
}

static bool fail_to_write(const writer *self) {
  return pg_fail(self->job, PG_ERROR_FILE, "Can't write '%s': %s.", self->plan->shown_path,
                 strerror(errno));
}

static bool write_out(const writer *self, worker *mine) {
  const pg_buffer ready = mine->compressor == NULL ? mine->plain : mine->compressed;
  mine->plain.size = mine->compressed.size = 0;
  if (pg_failed(self->job)) return false;
  return ready.size == 0 || fwrite(ready.bytes, (size_t)ready.size, 1, self->file) == 1 ||
         fail_to_write(self);
}

static void close_file(void *handle) {
  const writer *self = handle;
  if (self->file != NULL) (void)fclose(self->file);
}

static bool write_records(const writer *self, const pg_source *source, worker *workers,
                          int32_t snps_per_task) {
  const int32_t n_tasks = (int32_t)PG_CEIL_DIV((int64_t)source->n_snps, snps_per_task);
  const int32_t threads = pg_threads(self->job, n_tasks), tasks_per_round = 32 * threads;
  for (int32_t start = 0; start < n_tasks && !pg_failed(self->job); start += tasks_per_round) {
    const int32_t end = PG_MIN(start + tasks_per_round, n_tasks);
    PG_OMP(parallel for ordered schedule(dynamic) num_threads(threads))
    for (int32_t task = start; task < end; task++) {
      worker *mine = &workers[pg_thread_id()];
      const int32_t first = task * snps_per_task;
      if (pg_failed(self->job)) continue;
      format_snps(self, mine, first, PG_MIN(snps_per_task, source->n_snps - first));
      compress_text(self, mine);
      PG_OMP(ordered)
      write_out(self, mine);
    }
    pg_progress(self->job, (double)end / n_tasks);
  }
  return !pg_failed(self->job);
}

bool pg_export_source(pg_job *job, const pg_source *source, const pg_export *plan) {
  const int32_t n = plan->n_samples;
  if (n < 1 || (source->n_slots != n && source->n_slots != 2 * (int64_t)n))
    return pg_fail_damaged(job);
  const bool is_packed = plan->format <= PG_EXPORT_GENO, is_vcf = plan->format >= PG_EXPORT_VCF;
  int64_t record_bytes = is_vcf ? 4 * (int64_t)n + 1 : is_packed ? PG_CEIL_DIV(n, 4) : 0;
  if (plan->format == PG_EXPORT_GENO) record_bytes = PG_MAX(record_bytes, plan->header_size);
  const int64_t snp_bytes = SITE_BYTES + (is_packed ? 2 : 1) * record_bytes;
  const int32_t snps_per_task = (int32_t)PG_CEIL_DIV(TASK_BYTES, snp_bytes);
  const int32_t threads = pg_threads(job, PG_CEIL_DIV((int64_t)source->n_snps, snps_per_task));
  writer *self = PG_NEW(job, writer, 1);
  worker *workers = PG_NEW(job, worker, threads);
  if (pg_failed(job) || !pg_defer(job, close_file, self)) return false;
  *self = (writer){.job = job,
                   .plan = plan,
                   .one_slot_each = source->n_slots == n,
                   .record_bytes = record_bytes};
  if (is_vcf) tabulate_cells(self);
  for (int32_t i = 0; i < threads; i++) {
    if (is_packed || is_vcf) workers[i].cursor = pg_cursor_open(job, source, snps_per_task);
    if (plan->format == PG_EXPORT_BGZF) workers[i].compressor = pg_bgzf_new(job, true);
  }
  if (!pg_buffer_append(job, &workers->plain, plan->header, plan->header_size)) return false;
  compress_text(self, workers);
  self->file = fopen(plan->path, "wb");
  if (self->file == NULL) return fail_to_write(self);
  if (!write_out(self, workers) || !write_records(self, source, workers, snps_per_task))
    return false;
  if (plan->format == PG_EXPORT_BGZF && fwrite(pg_bgzf_end, PG_BGZF_END_SIZE, 1, self->file) != 1)
    return fail_to_write(self);
  const int status = fclose(self->file);
  self->file = NULL;
  return status == 0 || fail_to_write(self);
}
