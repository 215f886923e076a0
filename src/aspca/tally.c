#include "aspca/tally.h"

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
  int32_t n_groups, n_slots, n_pairs;
  const group *groups;
  const double *slot_weights; /* NULL unless all rows are single slots */
  double *block_sums;         /* added in order, whatever the threads */
} plan;

typedef struct {
  pg_cursor *cursor;
  uint64_t *counters; /* eight words of byte counters for each word of slots, then of pairs */
  double *counts;     /* by slot: missing calls, then the counts of pg_tally.pair_counts */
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
  totals[PG_SUM_HETEROZYGOSITY] += 2 * mean * (1 - mean) * calls / PG_MAX(calls - 1, 1);
  totals[PG_SUM_FREQUENCY_VARIANCE] += variance * (double)rows / PG_MAX(calls, 1e-300);
}

/* A SNP's rows with a call, and its sums by their weights. */
typedef struct {
  int64_t rows;
  double calls, alleles, heterozygotes;
} snp_sums;

PG_INLINE snp_sums sum_by_group(const plan *self, const uint64_t *alleles, const uint64_t *called) {
  snp_sums sums = {0};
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
      sums.rows -= __builtin_popcountll(both);
      heterozygotes += __builtin_popcountll(differ);
    }
    sums.rows += calls;
    sums.calls += weight * (double)calls;
    sums.alleles += weight * (double)counted;
    sums.heterozygotes += weight * (double)heterozygotes;
  }
  return sums;
}

/* Whether a SNP has the calls of the one before it, and fewer carriers than there are groups, as
 * the haplotypes of a window mostly do. Then only its carriers need be summed. */
PG_INLINE bool is_rare_neighbour(const plan *self, const uint64_t *alleles, const uint64_t *called,
                                 int64_t words) {
  if (self->slot_weights == NULL || self->n_groups < 2 * words) return false;
  int64_t carriers = 0;
  uint64_t differs = 0;
  for (int64_t word = 0; word < words; word++) {
    carriers += __builtin_popcountll(alleles[word]);
    differs |= called[word] ^ called[word - words];
  }
  return differs == 0 && carriers < self->n_groups;
}

PG_INLINE double sum_by_carrier(const plan *self, const uint64_t *alleles, int64_t words) {
  double sum = 0;
  for (int64_t first = 0; first < words; first += 64) {
    uint64_t occupied = 0;
    for (int64_t word = first; word < PG_MIN(first + 64, words); word++)
      occupied |= (uint64_t)(alleles[word] != 0) << (word - first);
    for (; occupied != 0; occupied &= occupied - 1) {
      const int64_t word = first + __builtin_ctzll(occupied);
      for (uint64_t bits = alleles[word]; bits != 0; bits &= bits - 1)
        sum += self->slot_weights[64 * word + __builtin_ctzll(bits)];
    }
  }
  return sum;
}

PG_INLINE void count_bits(uint64_t *restrict counters, uint64_t bits) {
  PG_OMP(simd)
  for (uint64_t bit = 0; bit < 8; bit++)
    counters[bit] += bits >> bit & 0x0101010101010101U;
}

PG_INLINE void carry_counters(const uint64_t *counters, int32_t n_slots, double *counts) {
  for (int32_t slot = 0; slot < n_slots; slot++)
    counts[slot] += (uint8_t)(counters[slot / 64 * 8 + slot % 8] >> (slot % 64 / 8 * 8));
}

PG_INLINE void tally_block_body(const plan *self, const pg_chunk *block, int64_t first,
                                const worker *own) {
  const int64_t words = block->words, pair_words = PG_CEIL_DIV(self->n_pairs, 32);
  const uint64_t firsts = 0x5555555555555555U;
  uint64_t *pair_counters = own->counters + 8 * words;
  double totals[PG_N_SUMS] = {0};
  snp_sums sums = {0};
  memset(own->counters, 0, 16 * (size_t)words * sizeof *own->counters);
  for (int64_t snp = 0; snp < block->n_snps; snp++) {
    const uint64_t *called = block->called + snp * words, *alleles = block->alleles + snp * words;
    if (snp > 0 && is_rare_neighbour(self, alleles, called, words)) {
      sums.alleles = sum_by_carrier(self, alleles, words);
    } else {
      sums = sum_by_group(self, alleles, called);
    }
    set_moments(self->tally, first + snp, sums.rows, sums.calls, sums.alleles, sums.heterozygotes,
                totals);
    for (int64_t word = 0; word < words; word++) {
      if (~called[word] != 0) count_bits(own->counters + 8 * word, ~called[word]);
    }
    for (int64_t word = 0; word < pair_words; word++) {
      const uint64_t both = called[word] & called[word] >> 1 & firsts;
      count_bits(pair_counters + 8 * word,
                 ((alleles[word] ^ alleles[word] >> 1) & both) | both << 1);
    }
  }
  memcpy(self->block_sums + first / BLOCK_SNPS * PG_N_SUMS, totals, sizeof totals);
  carry_counters(own->counters, self->n_slots, own->counts);
  carry_counters(pair_counters, 2 * self->n_pairs, own->counts + self->n_slots);
}

PG_DISPATCH(tally_block, (self, block, first, own), const plan *self, const pg_chunk *block,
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
    workers[i] =
        (worker){pg_cursor_open(job, source, BLOCK_SNPS), PG_NEW(job, uint64_t, 16 * words),
                 PG_NEW(job, double, 2 * (int64_t)source->n_slots)};
  }
  if (pg_failed(job) || groups == NULL || workers == NULL) return false;
  const plan self = {tally,  find_groups(rows, row_weight, groups),  source->n_slots, rows->n_pairs,
                     groups, rows->n_pairs == 0 ? row_weight : NULL, block_sums};
  for (int32_t start = 0; start < n_blocks && !pg_failed(job);
       start += BLOCKS_PER_ROUND * threads) {
    pg_progress(job, (double)start / n_blocks);
    PG_OMP(parallel for schedule(dynamic, 4) num_threads(threads))
    for (int32_t index = start; index < PG_MIN(start + BLOCKS_PER_ROUND * threads, n_blocks);
         index++) {
      const worker *own = &workers[pg_thread_id()];
      const int32_t first = index * BLOCK_SNPS;
      const pg_chunk *block =
          pg_cursor_read(own->cursor, first, PG_MIN(BLOCK_SNPS, source->n_snps - first));
      if (block != NULL) tally_block(job->simd, &self, block, first, own);
    }
  }
  for (int64_t at = 0; at < (int64_t)n_blocks * PG_N_SUMS; at++)
    tally->sums[at % PG_N_SUMS] += block_sums[at];
  for (int32_t slot = 0; slot < source->n_slots; slot++) {
    tally->slot_calls[slot] = source->n_snps;
    for (const worker *each = workers; each < workers + threads; each++) {
      tally->slot_calls[slot] -= each->counts[slot];
      if (slot < 2 * rows->n_pairs)
        tally->pair_counts[slot] += each->counts[source->n_slots + slot];
    }
  }
  return !pg_failed(job);
}
