#include "io/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "io/decode.h"

/* A window stays in cache; skipping a gap is cheaper than a seek up to about this size. */
enum { WINDOW_BYTES = 1 << 17, GAP_BYTES = 1 << 13 };

struct pg_cursor {
  pg_job *job;
  const pg_source *source;
  pg_block block;
  pg_decoder decoder;
  int32_t store_first; /* the first record of decoder.store */
  FILE *file;
  uint8_t *window;
  uint64_t *hidden;
  int64_t next_toggle;
};

static bool all_below(const int32_t *values, int64_t n, int64_t limit) {
  bool below = true;
  for (int64_t i = 0; i < n; i++)
    below &= values[i] >= 0 && values[i] < limit;
  return below;
}

static bool store_is_sound(const pg_store *store, int32_t n_slots) {
  return store->codec < PG_CODEC_COUNT && store->n_slots > 0 && store->n_records >= 0 &&
         store->offset >= 0 && store->offset <= store->size &&
         store->stride >= pg_record_bytes(store) &&
         store->n_records <= (store->size - store->offset) / store->stride &&
         all_below(store->slots, n_slots, store->n_slots);
}

bool pg_source_check(pg_job *job, const pg_source *source) {
  bool sound = all_below(source->mask.slots, source->mask.n_toggles, source->n_slots);
  int64_t n_records = 0;
  for (int32_t i = 0; i < source->n_stores; i++) {
    sound &= store_is_sound(&source->stores[i], source->n_slots);
    n_records += source->stores[i].n_records;
  }
  if (sound && n_records <= INT32_MAX && all_below(source->records, source->n_snps, n_records))
    return true;
  return pg_fail(job, PG_ERROR_DATA, "The genotypes object is damaged. Read the genotypes again.");
}

static void close_file(void *handle) {
  pg_cursor *cursor = handle;
  if (cursor->file != NULL) (void)fclose(cursor->file);
  cursor->file = NULL;
}

pg_cursor *pg_cursor_open(pg_job *job, const pg_source *source, int32_t capacity) {
  pg_cursor *cursor = PG_NEW(job, pg_cursor, 1);
  if (cursor == NULL || !pg_defer(job, close_file, cursor)) return NULL;
  int64_t window_bytes = WINDOW_BYTES;
  for (int32_t i = 0; i < source->n_stores; i++)
    window_bytes = PG_MAX(window_bytes, source->stores[i].stride);
  const int32_t words = PG_CEIL_DIV(source->n_slots, 64);
  *cursor = (pg_cursor){
      .job = job,
      .source = source,
      .block = {.words = words,
                .alleles = PG_NEW(job, uint64_t, (int64_t)capacity * words),
                .called = PG_NEW(job, uint64_t, (int64_t)capacity * words)},
      .decoder = {.n_slots = source->n_slots, .pieces = PG_NEW(job, pg_piece, source->n_slots)},
      .window = PG_NEW(job, uint8_t, window_bytes + PG_DECODE_PADDING),
      .hidden = PG_NEW(job, uint64_t, words),
  };
  return pg_failed(job) ? NULL : cursor;
}

static bool store_holds(const pg_cursor *cursor, int32_t record) {
  const pg_store *store = cursor->decoder.store;
  return store != NULL && record >= cursor->store_first &&
         record - cursor->store_first < store->n_records;
}

static bool enter_store_of(pg_cursor *cursor, int32_t record) {
  const pg_store *store = cursor->source->stores;
  for (cursor->store_first = 0; record - cursor->store_first >= store->n_records; store++)
    cursor->store_first += store->n_records;
  pg_decoder_plan(&cursor->decoder, store);
  close_file(cursor);
  if (store->path == NULL) return true;
  cursor->file = fopen(store->path, "rb");
  if (cursor->file != NULL && setvbuf(cursor->file, NULL, _IONBF, 0) == 0) return true;
  return pg_fail(cursor->job, PG_ERROR_FILE, "Can't open '%s': %s.", store->path, strerror(errno));
}

static bool fill_window(pg_cursor *cursor, int32_t record, int32_t n_records) {
  const pg_store *store = cursor->decoder.store;
  const int64_t start = store->offset + (record - cursor->store_first) * store->stride;
  const size_t bytes = (size_t)(n_records * store->stride);
  if (store->path == NULL) {
    memcpy(cursor->window, store->bytes + start, bytes);
  } else if (fseeko(cursor->file, start, SEEK_SET) != 0 ||
             fread(cursor->window, 1, bytes, cursor->file) != bytes) {
    return pg_fail(cursor->job, PG_ERROR_FILE,
                   "'%s' ends before SNP %d. It has changed since it was opened: read it again.",
                   store->path, record - cursor->store_first + n_records);
  }
  return true;
}

/* How many of these records, from the first on, one read should fetch. */
static int32_t window_length(const pg_cursor *cursor, const int32_t *records, int32_t n) {
  const int64_t stride = cursor->decoder.store->stride;
  int32_t length = 1;
  while (length < n && store_holds(cursor, records[length]) &&
         records[length] >= records[length - 1] &&
         (records[length] - records[length - 1] - 1) * stride <= GAP_BYTES &&
         (records[length] - records[0] + 1) * stride <= WINDOW_BYTES)
    length++;
  return length;
}

static void toggle(pg_cursor *cursor, int64_t index) {
  const int32_t slot = cursor->source->mask.slots[index];
  cursor->hidden[slot / 64] ^= (uint64_t)1 << (slot % 64);
}

static void apply_mask(pg_cursor *cursor, int32_t record, uint64_t *alleles, uint64_t *called) {
  const pg_mask *mask = &cursor->source->mask;
  while (cursor->next_toggle < mask->n_toggles && mask->records[cursor->next_toggle] <= record)
    toggle(cursor, cursor->next_toggle++);
  while (cursor->next_toggle > 0 && mask->records[cursor->next_toggle - 1] > record)
    toggle(cursor, --cursor->next_toggle);
  PG_OMP(simd)
  for (int32_t word = 0; word < cursor->block.words; word++) {
    alleles[word] &= ~cursor->hidden[word];
    called[word] &= ~cursor->hidden[word];
  }
}

pg_block *pg_cursor_read(pg_cursor *cursor, int32_t first, int32_t n_snps) {
  const int32_t *records = cursor->source->records + first;
  pg_block *block = &cursor->block;
  for (int32_t snp = 0; snp < n_snps;) {
    const int32_t start = records[snp];
    if (!store_holds(cursor, start) && !enter_store_of(cursor, start)) return NULL;
    const int32_t end = snp + window_length(cursor, records + snp, n_snps - snp);
    if (!fill_window(cursor, start, records[end - 1] - start + 1)) return NULL;
    for (; snp < end; snp++) {
      uint64_t *alleles = block->alleles + (int64_t)snp * block->words;
      uint64_t *called = block->called + (int64_t)snp * block->words;
      const int64_t offset = (records[snp] - start) * cursor->decoder.store->stride;
      pg_decode(&cursor->decoder, cursor->window + offset, alleles, called);
      if (cursor->source->mask.n_toggles > 0) apply_mask(cursor, records[snp], alleles, called);
    }
  }
  block->n_snps = n_snps;
  return block;
}
