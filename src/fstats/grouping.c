#include "fstats/grouping.h"

#include <string.h>

/* A read stays in cache. A round of blocks is long enough to balance the threads. */
enum { READ_WORDS = 1 << 13, MAX_TILES_PER_READ = 16, BLOCKS_PER_ROUND = 128 };

bool pg_grouping_check(pg_job *job, const pg_grouping *grouping) {
  bool sound = true;
  int64_t n_snps = 0;
  for (int32_t block = 0; block < grouping->n_blocks; block++) {
    sound &= grouping->block_lengths[block] >= 0;
    n_snps += grouping->block_lengths[block];
  }
  for (int32_t slot = 0; slot < grouping->source->n_slots; slot++)
    sound &= grouping->slot_pops[slot] < grouping->n_pops;
  if (sound && n_snps == grouping->source->n_snps) return true;
  return pg_fail_damaged(job);
}

/* Lists each population's segments, leaving room for one per slot until they are known. */
static bool plan_segments(pg_job *job, const pg_grouping *grouping, pg_sweeper *sweeper) {
  const int32_t n_slots = grouping->source->n_slots;
  pg_segment *segments = PG_NEW(job, pg_segment, n_slots);
  int32_t *starts = PG_NEW(job, int32_t, grouping->n_pops + 1);
  int32_t *ends = PG_NEW(job, int32_t, grouping->n_pops);
  if (pg_failed(job)) return false;
  for (int32_t slot = 0; slot < n_slots; slot++)
    if (grouping->slot_pops[slot] >= 0) starts[grouping->slot_pops[slot] + 1]++;
  for (int32_t pop = 0; pop < grouping->n_pops; pop++) {
    ends[pop] = starts[pop];
    starts[pop + 1] += starts[pop];
  }
  for (int32_t slot = 0; slot < n_slots; slot++) {
    const int32_t pop = grouping->slot_pops[slot];
    if (pop < 0) continue;
    if (ends[pop] == starts[pop] || segments[ends[pop] - 1].word != slot / 64)
      segments[ends[pop]++].word = slot / 64;
    segments[ends[pop] - 1].bits |= (uint64_t)1 << (slot % 64);
  }
  int32_t n_segments = 0;
  for (int32_t pop = 0; pop < grouping->n_pops; pop++) {
    const int32_t length = ends[pop] - starts[pop];
    memmove(segments + n_segments, segments + starts[pop], (size_t)length * sizeof *segments);
    starts[pop] = n_segments;
    n_segments += length;
  }
  starts[grouping->n_pops] = n_segments;
  sweeper->segments = segments;
  sweeper->pop_segments = starts;
  return true;
}

static pg_sweeper *new_sweeper(pg_job *job, const pg_sweeper *model, int64_t scratch_bytes) {
  const pg_source *source = model->grouping->source;
  const int32_t words = PG_MAX(1, PG_CEIL_DIV(source->n_slots, 64));
  pg_sweeper *sweeper = PG_NEW(job, pg_sweeper, 1);
  if (sweeper == NULL) return NULL;
  *sweeper = *model;
  sweeper->capacity = PG_TILE * PG_MAX(1, PG_MIN(MAX_TILES_PER_READ, READ_WORDS / PG_TILE / words));
  sweeper->cursor = pg_cursor_open(job, source, sweeper->capacity);
  sweeper->simd = job->simd;
  sweeper->words = PG_NEW(job, pg_tile_word, words + 1); /* a sample may reach into the next */
  sweeper->pairs = PG_NEW(job, pg_tile_word, words);
  sweeper->scratch = pg_alloc(job, scratch_bytes, 1);
  return sweeper;
}

static void start_block(pg_sweeper *sweeper, int32_t block, const int32_t *starts) {
  for (; sweeper != NULL; sweeper = sweeper->second) {
    sweeper->block = block;
    sweeper->first = sweeper->next_read = starts[block];
    sweeper->n_snps = 0;
    sweeper->block_end = starts[block + 1];
  }
}

bool pg_sweep_blocks(pg_job *job, const pg_grouping *grouping, pg_block_task task,
                     const void *context, int64_t scratch_bytes) {
  const int32_t threads = pg_threads(job, grouping->n_blocks);
  pg_sweeper model = {.grouping = grouping}, second = {.grouping = grouping->second};
  pg_sweeper **sweepers = PG_NEW(job, pg_sweeper *, threads);
  int32_t *starts = PG_NEW(job, int32_t, grouping->n_blocks + 1);
  if (pg_failed(job) || !plan_segments(job, grouping, &model)) return false;
  if (grouping->second != NULL && !plan_segments(job, grouping->second, &second)) return false;
  for (int32_t block = 0; block < grouping->n_blocks; block++)
    starts[block + 1] = starts[block] + grouping->block_lengths[block];
  for (int32_t thread = 0; thread < threads; thread++) {
    if (grouping->second != NULL) model.second = new_sweeper(job, &second, 0);
    sweepers[thread] = new_sweeper(job, &model, scratch_bytes);
  }

  for (int32_t done = 0; done < grouping->n_blocks && !pg_failed(job);) {
    const int32_t end = PG_MIN(grouping->n_blocks, done + threads * BLOCKS_PER_ROUND);
    /* Runs of blocks, as a TGENO cursor reads ahead. */
    PG_OMP(parallel for num_threads(threads) schedule(guided))
    for (int32_t block = done; block < end; block++) {
      pg_sweeper *sweeper = sweepers[pg_thread_id()];
      start_block(sweeper, block, starts);
      task(job->simd, context, sweeper);
    }
    done = end;
    pg_progress(job, (double)done / grouping->n_blocks);
  }
  return !pg_failed(job);
}

static const pg_chunk *read_ahead(pg_sweeper *sweeper) {
  const int32_t n_snps = PG_MIN(sweeper->capacity, sweeper->block_end - sweeper->next_read);
  if (n_snps == 0) return NULL;
  sweeper->read_first = sweeper->next_read;
  sweeper->next_read += n_snps;
  sweeper->read = pg_cursor_read(sweeper->cursor, sweeper->read_first, n_snps);
  return sweeper->read;
}

/* Leaves each joined sample one slot, its first, which carries the allele if either did. */
PG_INLINE void join_slots_body(pg_sweeper *sweeper, const uint64_t *joined, int64_t words) {
  uint64_t halves = 0, reaches_in = 0;
  for (int64_t word = 0; word < words; word++) {
    const uint64_t first = joined[word], kept = ~(first << 1 | reaches_in);
    pg_tile_word *restrict here = &sweeper->words[word], *restrict pairs = &sweeper->pairs[word];
    const pg_tile_word *next = &sweeper->words[word + 1];
    reaches_in = first >> 63;
    PG_OMP(simd reduction(| : halves))
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      const uint64_t alleles = here->alleles[snp], called = here->called[snp];
      const uint64_t second_allele = (alleles >> 1 | next->alleles[snp] << 63) & first;
      const uint64_t second_called = (called >> 1 | next->called[snp] << 63) & first;
      pairs->called[snp] = called & second_called;
      pairs->alleles[snp] = (alleles ^ second_allele) & called & second_called;
      halves |= pairs->alleles[snp];
      here->alleles[snp] = (alleles | second_allele) & kept;
      here->called[snp] = (called | second_called) & kept;
    }
  }
  sweeper->has_halves = halves != 0;
}
PG_DISPATCH(join_slots, (sweeper, joined, words), pg_sweeper *sweeper, const uint64_t *joined,
            int64_t words)

bool pg_next_tile(pg_sweeper *sweeper) {
  sweeper->first += sweeper->n_snps;
  if (sweeper->first == sweeper->next_read && read_ahead(sweeper) == NULL) return false;
  const int32_t n_snps = PG_MIN(PG_TILE, sweeper->next_read - sweeper->first);
  const int64_t words = sweeper->read->words;
  const int64_t offset = (sweeper->first - sweeper->read_first) * words;
  const uint64_t *alleles = sweeper->read->alleles + offset;
  const uint64_t *called = sweeper->read->called + offset;
  if (n_snps < PG_TILE) memset(sweeper->words, 0, (size_t)words * sizeof *sweeper->words);
  for (int64_t word = 0; word < words; word++) {
    pg_tile_word *restrict to = &sweeper->words[word];
    for (int32_t snp = 0; snp < n_snps; snp++) {
      to->alleles[snp] = alleles[snp * words + word];
      to->called[snp] = called[snp * words + word];
    }
  }
  if (sweeper->grouping->joined != NULL)
    join_slots(sweeper->simd, sweeper, pg_joined_slots(sweeper), words);
  sweeper->n_snps = n_snps;
  return true;
}
