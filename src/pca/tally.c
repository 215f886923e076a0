#include "pca/tally.h"

#include <string.h>

#include "base/simd.h"

/* Calls are counted in bytes, which hold this many. */
enum { BLOCK_SNPS = 255, BLOCKS_PER_ROUND = 128 };

/* The slots of one word that count and share a weight, and the first of each diploid pair in it. */
typedef struct {
  int32_t word;
  uint64_t slots, pairs;
  double weight;
} group;

typedef struct {
  const pg_tally *tally;
  int32_t n_groups, n_slots;
  const group *groups;
  double *block_sums; /* added in order, whatever the threads */
} plan;

typedef struct {
  pg_cursor *cursor;
  uint64_t *differs, *counters;
  double *missing;
} worker;

static int32_t find_groups(const pg_rows *rows, const double *row_weight, group *groups) {
  int32_t n_groups = 0;
  for (int32_t row = 0, first_of_word = 0; row < rows->n_rows; row++) {
    const int32_t slot = pg_first_slot(rows, row);
    if (slot % 64 == 0) first_of_word = n_groups;
    int32_t at = first_of_word;
    while (at < n_groups && groups[at].weight != row_weight[row])
      at++;
    if (at == n_groups) groups[n_groups++] = (group){.word = slot / 64, .weight = row_weight[row]};
    groups[at].slots |= (uint64_t)(rows->ploidy[row] == 2 ? 3 : 1) << (slot % 64);
    groups[at].pairs |= (uint64_t)(rows->ploidy[row] == 2) << (slot % 64);
  }
  return n_groups;
}

/* A heterozygote's two slots differ, but not from their own row. */
PG_INLINE void set_moments(const pg_tally *tally, int64_t snp, int64_t rows, double calls,
                           double alleles, double heterozygotes, double *restrict totals) {
  const double mean = alleles / PG_MAX(calls, 1e-300);
  const double squares = alleles * (1 - mean) - heterozygotes / 2;
  const bool varies = rows > 1 && squares > 1e-12 * calls;
  const double weight = varies && tally->scale ? 1 / (mean * (1 - mean)) : varies;
  const double variance = weight * squares / (double)PG_MAX(rows - 1, 1);
  tally->rows[snp] = (int32_t)rows;
  tally->mean[snp] = mean;
  tally->weight[snp] = weight;
  tally->variance[snp] = variance;
  totals[PG_SUM_SHARED] += rows > 1;
  totals[PG_SUM_VARYING] += varies;
  totals[PG_SUM_SQUARES] += weight * squares;
  totals[PG_SUM_VARIANCE] += variance;
  totals[PG_SUM_SQUARED_VARIANCE] += variance * variance;
  totals[PG_SUM_FREQUENCY_VARIANCE] += variance * (double)rows / PG_MAX(calls, 1e-300);
}

PG_INLINE void tally_snp(const plan *self, const uint64_t *alleles, const uint64_t *called,
                         int64_t snp, uint64_t *differs, double *totals) {
  double sums[3] = {0};
  int64_t rows = 0;
  for (const group *each = self->groups, *end = each + self->n_groups; each < end;) {
    const double weight = each->weight;
    int64_t calls = 0, counted = 0, heterozygotes = 0;
    for (; each < end && each->weight == weight; each++) {
      const uint64_t present = called[each->word] & each->slots,
                     allele = alleles[each->word] & each->slots;
      calls += __builtin_popcountll(present);
      counted += __builtin_popcountll(allele);
      if (each->pairs == 0) continue;
      const uint64_t both = present & present >> 1 & each->pairs,
                     differ = (allele ^ allele >> 1) & both;
      rows -= __builtin_popcountll(both);
      heterozygotes += __builtin_popcountll(differ);
      differs[each->word] |= differ;
    }
    rows += calls;
    sums[0] += weight * (double)calls;
    sums[1] += weight * (double)counted;
    sums[2] += weight * (double)heterozygotes;
  }
  set_moments(self->tally, snp, rows, sums[0], sums[1], sums[2], totals);
}

PG_INLINE void tally_block_body(const plan *self, const pg_block *block, int64_t first,
                                const worker *own) {
  const int64_t words = block->words;
  double totals[PG_N_SUMS] = {0};
  memset(own->counters, 0, 8 * (size_t)words * sizeof *own->counters);
  for (int64_t snp = 0; snp < block->n_snps; snp++) {
    const uint64_t *called = block->called + snp * words;
    tally_snp(self, block->alleles + snp * words, called, first + snp, own->differs, totals);
    for (int64_t word = 0; word < words; word++) {
      const uint64_t missing = ~called[word];
      if (missing == 0) continue;
#pragma GCC unroll 8
      for (int64_t bit = 0; bit < 8; bit++)
        own->counters[8 * word + bit] += missing >> bit & 0x0101010101010101U;
    }
  }
  memcpy(self->block_sums + first / BLOCK_SNPS * PG_N_SUMS, totals, sizeof totals);
  for (int32_t slot = 0; slot < self->n_slots; slot++)
    own->missing[slot] += (uint8_t)(own->counters[slot / 64 * 8 + slot % 8] >> (slot % 64 / 8 * 8));
}

PG_DISPATCH(tally_block, (self, block, first, own), const plan *self, const pg_block *block,
            int64_t first, const worker *own)

bool pg_take_tally(pg_job *job, const pg_source *source, const pg_rows *rows,
                   const double *row_weight, const pg_tally *tally) {
  const int32_t n_blocks = PG_CEIL_DIV(source->n_snps, BLOCK_SNPS),
                threads = pg_threads(job, n_blocks);
  const int64_t words = PG_CEIL_DIV(source->n_slots, 64);
  group *groups = PG_NEW(job, group, rows->n_rows);
  double *block_sums = PG_NEW(job, double, ((int64_t)n_blocks * PG_N_SUMS));
  worker *workers = PG_NEW(job, worker, threads);
  for (int32_t i = 0; i < threads && workers != NULL; i++) {
    workers[i] = (worker){pg_cursor_open(job, source, BLOCK_SNPS), PG_NEW(job, uint64_t, words),
                          PG_NEW(job, uint64_t, 8 * words), PG_NEW(job, double, source->n_slots)};
  }
  if (pg_failed(job) || groups == NULL || workers == NULL) return false;
  const plan self = {tally, find_groups(rows, row_weight, groups), source->n_slots, groups,
                     block_sums};
  for (int32_t start = 0; start < n_blocks && !pg_failed(job);
       start += BLOCKS_PER_ROUND * threads) {
    pg_progress(job, (double)start / n_blocks);
    PG_OMP(parallel for schedule(dynamic, 4) num_threads(threads))
    for (int32_t index = start; index < PG_MIN(start + BLOCKS_PER_ROUND * threads, n_blocks);
         index++) {
      const worker *own = &workers[pg_thread_id()];
      const int32_t first = index * BLOCK_SNPS;
      const pg_block *block =
          pg_cursor_read(own->cursor, first, PG_MIN(BLOCK_SNPS, source->n_snps - first));
      if (block != NULL) tally_block(job->simd, &self, block, first, own);
    }
  }
  for (int64_t at = 0; at < (int64_t)n_blocks * PG_N_SUMS; at++)
    tally->sums[at % PG_N_SUMS] += block_sums[at];
  for (int32_t slot = 0; slot < source->n_slots; slot++) {
    tally->slot_calls[slot] = source->n_snps;
    for (const worker *each = workers; each < workers + threads; each++) {
      tally->slot_calls[slot] -= each->missing[slot];
      tally->is_heterozygous[slot] |= pg_bit(each->differs, slot);
    }
  }
  return !pg_failed(job);
}
