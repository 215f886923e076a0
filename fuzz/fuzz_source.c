/* The block source, on every codec: the input's first bytes describe a store and a selection, and
 * the rest are the store. Each bit is compared with a reading of the format, one slot at a time. */
#include "base/simd.h"
#include "fuzz.h"
#include "io/source.h"

enum { HEADER = 12, MAX_SNPS = 80, MAX_SLOTS = 1024, MISSING = -1 };

static int allele_of(const pg_store *store, int64_t snp, int32_t slot) {
  const uint8_t *bytes = store->bytes + store->offset;
  const int64_t record = snp * store->stride, sample = slot / 2;
  int count = 0;
  switch (store->codec) {
  case PG_CODEC_PLANES:
    if (!(bytes[record + PG_CEIL_DIV(store->n_slots, 8) + slot / 8] >> slot % 8 & 1))
      return MISSING;
    /* fall through */
  case PG_CODEC_ALLELES:
    return bytes[record + slot / 8] >> slot % 8 & 1;
  case PG_CODEC_BED:
    count = (int[]){2, 3, 1, 0}[bytes[record + sample / 4] >> 2 * (sample % 4) & 3];
    break;
  case PG_CODEC_PACKED:
    count = bytes[record + sample / 4] >> (6 - 2 * (sample % 4)) & 3;
    break;
  case PG_CODEC_DIGITS:
    count = bytes[record + sample] - '0';
    break;
  default:
    count = bytes[sample * store->stride + snp / 4] >> (6 - 2 * (snp % 4)) & 3;
  }
  return count > 2 ? MISSING : count > slot % 2;
}

static void compare(const pg_source *source, const pg_chunk *block) {
  for (int64_t snp = 0; snp < block->n_snps; snp++) {
    for (int32_t slot = 0; slot < 64 * block->words; slot++) {
      const int allele = slot < source->n_slots ? allele_of(source->stores, source->records[snp],
                                                            source->stores->slots[slot])
                                                : MISSING;
      if (pg_bit(block->called + snp * block->words, slot) != (allele != MISSING) ||
          pg_bit(block->alleles + snp * block->words, slot) != (allele == 1))
        abort();
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < HEADER) return 0;
  int32_t slots[MAX_SLOTS], records[MAX_SNPS];
  const pg_store store = {.codec = (pg_codec)(data[0] % 8),
                          .bytes = data + HEADER,
                          .size = (int64_t)size - HEADER,
                          .offset = data[1] % 4,
                          .stride = data[2],
                          .n_slots = 1 + data[3] + 256 * (data[4] % 4),
                          .n_records = 1 + data[5] + 256 * (data[4] / 128),
                          .slots = slots};
  const pg_source source = {.n_stores = 1,
                            .n_slots = data[6] + 256 * (data[0] / 64),
                            .n_snps = data[7] % MAX_SNPS,
                            .stores = &store,
                            .records = records};
  for (int32_t i = 0; i < source.n_slots; i++)
    slots[i] = (data[8] + i * data[9]) % store.n_slots;
  for (int32_t i = 0; i < source.n_snps; i++)
    records[i] = i * data[10] % store.n_records;
  pg_job job = {.threads = 1, .simd = (pg_simd)(data[11] % (pg_simd_available() + 1))};
  if (pg_source_check(&job, &source)) {
    const pg_chunk *block =
        pg_cursor_read(pg_cursor_open(&job, &source, source.n_snps), 0, source.n_snps);
    if (block != NULL) compare(&source, block);
  }
  pg_job_end(&job);
  return 0;
}
