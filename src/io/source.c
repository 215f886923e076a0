#include "io/source.h"

#include "io/decode.h"
#include "io/tgeno.h"

/* A window stays in cache; skipping a gap is cheaper than another read up to about this size. */
enum { WINDOW_BYTES = 1 << 17, GAP_BYTES = 1 << 12, MAX_SLOTS = 1 << 28 };

struct pg_cursor {
  pg_job *job;
  const pg_source *source;
  pg_block block;
  pg_decoder *decoder;
  pg_store_file file;
  int32_t store_first;          /* the first record of file.store */
  int64_t span_start, span_end; /* the bytes of a record that hold wanted slots */
  uint8_t *window, *packed_line;
  pg_tgeno tgeno;
  uint64_t *hidden;
  int64_t next_toggle;
};

static bool all_below(const int32_t *values, int64_t n, int64_t limit) {
  bool below = true;
  for (int64_t i = 0; i < n; i++)
    below &= values[i] >= 0 && values[i] < limit;
  return below;
}

int64_t pg_record_bytes(const pg_store *store) {
  if (store->codec == PG_CODEC_DIGITS) return store->n_slots / 2;
  if (store->codec == PG_CODEC_TGENO) return PG_CEIL_DIV((int64_t)store->n_records, 4);
  return PG_CEIL_DIV((int64_t)store->n_slots, 8) * (store->codec == PG_CODEC_PLANES ? 2 : 1);
}

static bool store_is_sound(const pg_store *store, int32_t n_slots) {
  if (store->codec >= PG_CODEC_COUNT || store->n_slots <= 0 || store->n_slots > MAX_SLOTS ||
      (store->codec >= PG_CODEC_BED && store->n_slots % 2 != 0) || store->n_records < 0 ||
      store->offset < 0 || store->offset > store->size ||
      store->stride < PG_MAX(1, pg_record_bytes(store)) || store->stride > INT32_MAX)
    return false;
  const int64_t n = store->codec == PG_CODEC_TGENO ? store->n_slots / 2 : store->n_records;
  return (n - 1) * store->stride + pg_record_bytes(store) <= store->size - store->offset &&
         all_below(store->slots, n_slots, store->n_slots);
}

bool pg_fail_damaged(pg_job *job) {
  return pg_fail(job, PG_ERROR_DATA, "The genotypes object is damaged. Read the genotypes again.");
}

bool pg_source_check(pg_job *job, const pg_source *source) {
  bool sound = source->n_slots >= 0 && source->n_slots <= MAX_SLOTS &&
               all_below(source->mask.slots, source->mask.n_toggles, source->n_slots);
  int64_t n_records = 0;
  for (int32_t i = 0; i < source->n_stores; i++) {
    sound &= store_is_sound(&source->stores[i], source->n_slots);
    n_records += source->stores[i].n_records;
  }
  if (sound && n_records <= INT32_MAX && all_below(source->records, source->n_snps, n_records))
    return true;
  return pg_fail_damaged(job);
}

pg_cursor *pg_cursor_open(pg_job *job, const pg_source *source, int32_t capacity) {
  pg_cursor *cursor = PG_NEW(job, pg_cursor, 1);
  if (cursor == NULL) return NULL;
  int64_t longest = 0;
  for (const pg_store *store = source->stores; store < source->stores + source->n_stores; store++)
    longest = PG_MAX(longest, store->codec == PG_CODEC_TGENO ? 0 : pg_record_bytes(store));
  const int32_t words = PG_CEIL_DIV(source->n_slots, 64);
  const int64_t block_words = (int64_t)capacity * words + PG_DECODE_PADDING / 8;
  *cursor = (pg_cursor){
      .job = job,
      .source = source,
      .block = {.words = words,
                .alleles = PG_NEW(job, uint64_t, block_words),
                .called = PG_NEW(job, uint64_t, block_words)},
      .decoder = pg_decoder_new(job, source->n_slots),
      .file = PG_NO_STORE_FILE(job),
      .window = PG_NEW(job, uint8_t, PG_MAX(longest, WINDOW_BYTES) + PG_DECODE_PADDING),
      .packed_line = PG_NEW(job, uint8_t, longest / 4 + 1 + PG_DECODE_PADDING),
      .hidden = PG_NEW(job, uint64_t, words),
  };
  return pg_defer(job, pg_store_close, &cursor->file) && !pg_failed(job) ? cursor : NULL;
}

static bool store_holds(const pg_cursor *cursor, int32_t record) {
  const pg_store *store = cursor->file.store;
  return store != NULL && record >= cursor->store_first &&
         record - cursor->store_first < store->n_records;
}

static void find_span(pg_cursor *cursor, const pg_store *store) {
  cursor->span_start = 0;
  cursor->span_end = pg_record_bytes(store);
  if (store->codec == PG_CODEC_PLANES || store->codec == PG_CODEC_DIGITS) return;
  int32_t first = store->n_slots - 1, last = 0;
  for (int32_t slot = 0; slot < cursor->source->n_slots; slot++) {
    first = PG_MIN(first, store->slots[slot]);
    last = PG_MAX(last, store->slots[slot]);
  }
  cursor->span_start = PG_MIN(first, last) / 8;
  cursor->span_end = last / 8 + 1;
}

static bool enter_store_of(pg_cursor *cursor, int32_t record) {
  const pg_store *store = cursor->source->stores;
  for (cursor->store_first = 0; record - cursor->store_first >= store->n_records; store++)
    cursor->store_first += store->n_records;
  if (!pg_store_unchanged(&cursor->file) || !pg_store_open(&cursor->file, store)) return false;
  if (store->codec == PG_CODEC_TGENO) {
    return pg_tgeno_start(&cursor->tgeno, &cursor->file, cursor->source->n_slots) &&
           pg_decoder_plan(cursor->decoder, PG_CODEC_PACKED, 2 * cursor->tgeno.n_samples,
                           cursor->tgeno.slots);
  }
  find_span(cursor, store);
  const pg_codec codec = store->codec == PG_CODEC_DIGITS ? PG_CODEC_PACKED : store->codec;
  return pg_decoder_plan(cursor->decoder, codec, store->n_slots, store->slots);
}

/* How many of these records, from the first on, one read should fetch. */
static int32_t window_length(const pg_cursor *cursor, const int32_t *records, int32_t n) {
  const int64_t stride = cursor->file.store->stride, span = cursor->span_end - cursor->span_start;
  int32_t length = 1;
  while (length < n && store_holds(cursor, records[length]) &&
         records[length] >= records[length - 1] &&
         (records[length] - records[length - 1]) * stride - span <= GAP_BYTES &&
         (records[length] - records[0] + 1) * stride <= WINDOW_BYTES)
    length++;
  return length;
}

/* Packs a line of text, or returns NULL with the job failed. */
static const uint8_t *pack_line(const pg_cursor *cursor, const uint8_t *line, int32_t record) {
  const pg_store *store = cursor->file.store;
  if (pg_pack_digits(cursor->job->simd, line, store->n_slots / 2, cursor->packed_line))
    return cursor->packed_line;
  pg_fail(cursor->job, PG_ERROR_FORMAT,
          "Line %d of '%s' is not %d digits 0, 1, 2 or 9. Copy or convert the file again.",
          record - cursor->store_first + 1, store->path == NULL ? "" : store->path,
          store->n_slots / 2);
  return NULL;
}

/* Decodes the SNPs from `snp` on that one read fetches. Returns how many; 0 with the job failed. */
static int32_t decode_window(pg_cursor *cursor, const int32_t *records, int32_t snp) {
  const pg_store *store = cursor->file.store;
  const int32_t start = records[snp];
  if (store->codec == PG_CODEC_TGENO) {
    const uint8_t *record = pg_tgeno_record(&cursor->tgeno, start - cursor->store_first);
    if (record != NULL) pg_decode(cursor->decoder, record, &cursor->block, snp);
    return record != NULL;
  }
  const int32_t length = window_length(cursor, records + snp, cursor->block.n_snps - snp);
  const int64_t offset = store->offset + (start - cursor->store_first) * store->stride;
  const int64_t end = (records[snp + length - 1] - start) * store->stride + cursor->span_end;
  if (!pg_store_read(&cursor->file, offset + cursor->span_start, end - cursor->span_start,
                     cursor->window + cursor->span_start))
    return 0;
  for (int32_t i = snp; i < snp + length; i++) {
    const uint8_t *record = cursor->window + (records[i] - start) * store->stride;
    if (store->codec == PG_CODEC_DIGITS) record = pack_line(cursor, record, records[i]);
    if (record == NULL) return 0;
    pg_decode(cursor->decoder, record, &cursor->block, i);
  }
  return length;
}

static void toggle(pg_cursor *cursor, int64_t index) {
  const int32_t slot = cursor->source->mask.slots[index];
  cursor->hidden[slot / 64] ^= (uint64_t)1 << (slot % 64);
}

static void apply_mask(pg_cursor *cursor, int32_t record, int64_t snp) {
  const pg_mask *mask = &cursor->source->mask;
  while (cursor->next_toggle < mask->n_toggles && mask->records[cursor->next_toggle] <= record)
    toggle(cursor, cursor->next_toggle++);
  while (cursor->next_toggle > 0 && mask->records[cursor->next_toggle - 1] > record)
    toggle(cursor, --cursor->next_toggle);
  const int32_t words = cursor->block.words;
  uint64_t *alleles = cursor->block.alleles + snp * words;
  uint64_t *called = cursor->block.called + snp * words;
  const uint64_t *hidden = cursor->hidden;
  PG_OMP(simd)
  for (int32_t word = 0; word < words; word++) {
    alleles[word] &= ~hidden[word];
    called[word] &= ~hidden[word];
  }
}

pg_block *pg_cursor_read(pg_cursor *cursor, int32_t first, int32_t n_snps) {
  const int32_t *records = cursor->source->records + first;
  if (pg_failed(cursor->job)) return NULL;
  cursor->block.n_snps = n_snps;
  for (int32_t snp = 0, length = 0; snp < n_snps; snp += length) {
    if (!store_holds(cursor, records[snp]) && !enter_store_of(cursor, records[snp])) return NULL;
    length = decode_window(cursor, records, snp);
    if (length == 0) return NULL;
  }
  pg_decoder_flush(cursor->decoder);
  for (int32_t snp = 0; snp < n_snps && cursor->source->mask.n_toggles > 0; snp++)
    apply_mask(cursor, records[snp], snp);
  return pg_store_unchanged(&cursor->file) ? &cursor->block : NULL;
}
