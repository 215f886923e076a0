#include "io/source.h"

#include "io/byte_buffer.h"
#include "io/decode.h"
#include "io/join.h"
#include "io/tgeno.h"

/* A window stays in cache; skipping a gap is cheaper than another read up to about this size. */
enum { WINDOW_BYTES = 1 << 17, GAP_BYTES = 1 << 12, MAX_SLOTS = 1 << 28 };

/* Of a join's stores, only this many stay open between reads: macOS allows a process 256 files. */
enum { MAX_OPEN_STORES = 4 };

struct pg_cursor {
  pg_job *job;
  const pg_source *source;
  pg_chunk chunk;
  pg_decoder *decoder;
  uint64_t *hidden;
  int64_t next_toggle;

  /* For stores. */
  pg_store_file file;
  bool stays_open;
  int32_t store_first;          /* the first record of file.store */
  int64_t span_start, span_end; /* the bytes of a record that hold wanted slots */
  uint8_t *window, *packed_line;
  pg_tgeno tgeno;

  /* For a join. `joined` is the chunk itself, unless the decoder has to put its slots in order. */
  pg_cursor **parts;
  pg_chunk joined;
  int32_t *present; /* the records that a part has, of those being read */
};

static bool all_within(const int32_t *values, int64_t n, int32_t lowest, int64_t limit) {
  const int32_t highest = (int32_t)PG_MIN(limit - 1, INT32_MAX);
  int32_t outside = 0;
  PG_OMP(simd reduction(| : outside))
  for (int64_t i = 0; i < n; i++)
    outside |= (values[i] < lowest) | (values[i] > highest);
  return !outside;
}

static bool store_is_sound(const pg_store *store, int32_t n_slots) {
  if (store->codec >= PG_CODEC_COUNT || store->n_slots <= 0 || store->n_slots > MAX_SLOTS ||
      (store->codec >= PG_CODEC_BED && store->n_slots % 2 != 0) || store->n_records < 0 ||
      store->offset < 0 || store->offset > store->size ||
      store->stride < PG_MAX(1, pg_record_bytes(store)) || store->stride > INT32_MAX)
    return false;
  const int64_t n = store->codec == PG_CODEC_TGENO ? store->n_slots / 2 : store->n_records;
  return (n - 1) * store->stride + pg_record_bytes(store) <= store->size - store->offset &&
         all_within(store->slots, n_slots, 0, store->n_slots);
}

bool pg_fail_damaged(pg_job *job) {
  return pg_fail(job, PG_ERROR_DATA, "The genotypes object is damaged. Read the genotypes again.");
}

/* NOLINTNEXTLINE(misc-no-recursion): a part of a join is a source. */
static bool source_is_sound(const pg_source *source, int32_t lowest_record) {
  bool sound = source->n_slots >= 0 && source->n_slots <= MAX_SLOTS &&
               all_within(source->mask.slots, source->mask.n_toggles, 0, source->n_slots);
  int64_t n_records = 0, n_slots = 0;
  for (int32_t i = 0; i < source->n_stores; i++) {
    sound &= store_is_sound(&source->stores[i], source->n_slots);
    n_records += source->stores[i].n_records;
  }
  const pg_join *join = source->join;
  if (join != NULL) {
    n_records = join->n_records;
    for (int32_t i = 0; i < join->n_parts; i++) {
      const pg_source *part = &join->parts[i].source;
      sound &= part->n_snps == n_records && part->n_slots > 0 && source_is_sound(part, PG_ABSENT);
      n_slots += part->n_slots;
    }
    sound &= n_slots == source->n_slots && all_within(join->slots, source->n_slots, 0, n_slots);
  }
  return sound && n_records <= INT32_MAX &&
         all_within(source->records, source->n_snps, lowest_record, n_records);
}

bool pg_source_check(pg_job *job, const pg_source *source) {
  return source_is_sound(source, 0) || pg_fail_damaged(job);
}

static uint64_t *new_plane(pg_job *job, int64_t words) {
  return PG_NEW(job, uint64_t, words + PG_DECODE_PADDING / 8);
}

static void prepare_stores(pg_cursor *cursor) {
  const pg_source *source = cursor->source;
  int64_t longest = 0;
  for (const pg_store *store = source->stores; store < source->stores + source->n_stores; store++)
    longest = PG_MAX(longest, store->codec == PG_CODEC_TGENO ? 0 : pg_record_bytes(store));
  cursor->window = PG_NEW(cursor->job, uint8_t, PG_MAX(longest, WINDOW_BYTES) + PG_DECODE_PADDING);
  cursor->packed_line = PG_NEW(cursor->job, uint8_t, longest / 4 + 1 + PG_DECODE_PADDING);
  pg_defer(cursor->job, pg_store_close, &cursor->file);
}

static void prepare_join(pg_cursor *cursor, int32_t capacity) {
  const pg_join *join = cursor->source->join;
  cursor->parts = PG_NEW(cursor->job, pg_cursor *, join->n_parts);
  cursor->present = PG_NEW(cursor->job, int32_t, capacity);
  cursor->joined = cursor->chunk;
  bool in_order = true;
  for (int32_t slot = 0; slot < cursor->source->n_slots; slot++)
    in_order &= join->slots[slot] == slot;
  if (in_order) return;
  /* The planes of a SNP then lie together, as a record of PG_CODEC_PLANES. */
  const int32_t words = cursor->chunk.words;
  uint64_t *records = new_plane(cursor->job, 2LL * words * capacity);
  if (pg_failed(cursor->job)) return;
  cursor->joined = (pg_chunk){.words = 2 * words, .alleles = records, .called = records + words};
  pg_decoder_plan(cursor->decoder, PG_CODEC_PLANES, 64 * words, join->slots);
}

/* `n_readers` counts the cursors on stores, through all the levels of a join. */
/* NOLINTNEXTLINE(misc-no-recursion): a part of a join is a source. */
static pg_cursor *open_cursor(pg_job *job, const pg_source *source, int32_t capacity,
                              int32_t *n_readers) {
  pg_cursor *cursor = PG_NEW(job, pg_cursor, 1);
  if (cursor == NULL) return NULL;
  const int32_t words = PG_CEIL_DIV(source->n_slots, 64);
  *cursor = (pg_cursor){
      .job = job,
      .source = source,
      .chunk = {.words = words,
                .alleles = new_plane(job, (int64_t)capacity * words),
                .called = new_plane(job, (int64_t)capacity * words)},
      .decoder = pg_decoder_new(job, source->n_slots),
      .hidden = PG_NEW(job, uint64_t, words),
      .file = PG_NO_STORE_FILE(job),
  };
  if (source->join == NULL) {
    cursor->stays_open = ++*n_readers <= MAX_OPEN_STORES;
    prepare_stores(cursor);
  } else {
    prepare_join(cursor, capacity);
    for (int32_t i = 0; i < source->join->n_parts && !pg_failed(job); i++)
      cursor->parts[i] = open_cursor(job, &source->join->parts[i].source, capacity, n_readers);
  }
  return pg_failed(job) ? NULL : cursor;
}

pg_cursor *pg_cursor_open(pg_job *job, const pg_source *source, int32_t capacity) {
  int32_t n_readers = 0;
  return open_cursor(job, source, capacity, &n_readers);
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
    if (record != NULL) pg_decode(cursor->decoder, record, &cursor->chunk, snp);
    return record != NULL;
  }
  const int32_t length = window_length(cursor, records + snp, cursor->chunk.n_snps - snp);
  const int64_t offset = store->offset + (start - cursor->store_first) * store->stride;
  const int64_t end = (records[snp + length - 1] - start) * store->stride + cursor->span_end;
  if (!pg_store_read(&cursor->file, offset + cursor->span_start, end - cursor->span_start,
                     cursor->window + cursor->span_start))
    return 0;
  for (int32_t i = snp; i < snp + length; i++) {
    const uint8_t *record = cursor->window + (records[i] - start) * store->stride;
    if (store->codec == PG_CODEC_DIGITS) record = pack_line(cursor, record, records[i]);
    if (record == NULL) return 0;
    pg_decode(cursor->decoder, record, &cursor->chunk, i);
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
  const int32_t words = cursor->chunk.words;
  uint64_t *alleles = cursor->chunk.alleles + snp * words;
  uint64_t *called = cursor->chunk.called + snp * words;
  const uint64_t *hidden = cursor->hidden;
  PG_OMP(simd)
  for (int32_t word = 0; word < words; word++) {
    alleles[word] &= ~hidden[word];
    called[word] &= ~hidden[word];
  }
}

static bool read_stores(pg_cursor *cursor, const int32_t *records) {
  if (!pg_store_reopen(&cursor->file)) return false;
  for (int32_t snp = 0, length = 0; snp < cursor->chunk.n_snps; snp += length) {
    if (!store_holds(cursor, records[snp]) && !enter_store_of(cursor, records[snp])) return false;
    length = decode_window(cursor, records, snp);
    if (length == 0) return false;
  }
  if (!pg_store_unchanged(&cursor->file)) return false;
  if (!cursor->stays_open) pg_store_close(&cursor->file);
  return true;
}

/* As pg_cursor_read(), for any records that the source has. */
static pg_chunk *read_records(pg_cursor *cursor, const int32_t *records, int32_t n_snps);

static bool read_join(pg_cursor *cursor, const int32_t *records) {
  const pg_join *join = cursor->source->join;
  const int32_t n_snps = cursor->joined.n_snps = cursor->chunk.n_snps;
  for (int32_t i = 0, first_slot = 0; i < join->n_parts; i++) {
    const pg_part *part = &join->parts[i];
    int32_t n_present = 0;
    for (int32_t snp = 0; snp < n_snps; snp++) {
      cursor->present[n_present] = part->source.records[records[snp]];
      n_present += cursor->present[n_present] != PG_ABSENT;
    }
    const pg_join_step step = {.from = read_records(cursor->parts[i], cursor->present, n_present),
                               .n_slots = part->source.n_slots,
                               .first_slot = first_slot,
                               .snps = records,
                               .records = part->source.records,
                               .swapped = part->swapped};
    if (step.from == NULL) return false;
    pg_join_chunk(cursor->job->simd, &step, &cursor->joined);
    first_slot += step.n_slots;
  }
  for (int32_t snp = 0; snp < n_snps && cursor->joined.alleles != cursor->chunk.alleles; snp++) {
    uint64_t *record = cursor->joined.alleles + (int64_t)snp * cursor->joined.words;
    for (int32_t word = 0; word < cursor->joined.words; word++)
      pg_store_u64((uint8_t *)(record + word), record[word]); /* the lowest byte first */
    pg_decode(cursor->decoder, (const uint8_t *)record, &cursor->chunk, snp);
  }
  return true;
}

static pg_chunk *read_records(pg_cursor *cursor, const int32_t *records, int32_t n_snps) {
  cursor->chunk.n_snps = n_snps;
  if (!(cursor->source->join == NULL ? read_stores : read_join)(cursor, records)) return NULL;
  pg_decoder_flush(cursor->decoder);
  for (int32_t snp = 0; snp < n_snps && cursor->source->mask.n_toggles > 0; snp++)
    apply_mask(cursor, records[snp], snp);
  return &cursor->chunk;
}

pg_chunk *pg_cursor_read(pg_cursor *cursor, int32_t first, int32_t n_snps) {
  if (pg_failed(cursor->job)) return NULL;
  return read_records(cursor, cursor->source->records + first, n_snps);
}
