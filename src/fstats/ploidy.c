#include "fstats/ploidy.h"

#include <string.h>

typedef struct {
  int64_t *slots;
  double *pops;
} ploidy_counts;

/* Adds each bit's count over a tile. Eight bits are counted at once, one in each byte. */
PG_INLINE void count_columns(const uint64_t *rows, int64_t *restrict counts) {
  for (int32_t bit = 0; bit < 8; bit++) {
    uint64_t bytes = 0;
    PG_OMP(simd reduction(+ : bytes))
    for (int32_t snp = 0; snp < PG_TILE; snp++)
      bytes += rows[snp] >> bit & 0x0101010101010101U;
    for (int32_t byte = 0; byte < 8; byte++)
      counts[8 * byte + bit] += (int64_t)(bytes >> (8 * byte) & 0xffU);
  }
}

PG_INLINE void add_pop(pg_simd simd, const pg_sweeper *sweeper, int32_t pop, double *sums) {
  pg_tile_counts counts, pairs;
  pg_tile_row variances;
  pg_count_words(simd, sweeper, sweeper->words, pop, &counts);
  pg_count_words(simd, sweeper, sweeper->pairs, pop, &pairs);
  pg_halve(&pairs, &counts);
  pg_sampling_variances(&counts, variances);
  double paired = 0, heterozygous = 0, expected = 0;
  PG_OMP(simd reduction(+ : paired, heterozygous, expected))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts.frequency[snp], n = (counts.count[snp] < 2 ? 0 : 1) * pairs.count[snp];
    paired += n;
    heterozygous += n * pairs.frequency[snp];
    expected += n * 2 * (p * (1 - p) + variances[snp]);
  }
  sums[PG_POP_PAIRED] += paired;
  sums[PG_POP_HETEROZYGOUS] += heterozygous;
  sums[PG_POP_EXPECTED] += expected;
}

PG_INLINE void count_block(pg_simd simd, const ploidy_counts *totals, pg_sweeper *sweeper) {
  const int64_t n_slots = sweeper->grouping->source->n_slots, width = PG_ROUND_UP(n_slots, 64);
  const int32_t n_pops = sweeper->grouping->n_pops;
  int64_t *counts =
      memset(sweeper->scratch, 0, (size_t)(PG_N_SLOT_COUNTS * width) * sizeof *counts);
  double *pops = totals->pops + (int64_t)sweeper->block * n_pops * PG_N_POP_SUMS;
  memset(pops, 0, (size_t)n_pops * PG_N_POP_SUMS * sizeof *pops);
  while (pg_next_tile(sweeper)) {
    for (int64_t word = 0; word < width / 64; word++) {
      int64_t *of_word = counts + 64 * word;
      count_columns(sweeper->pairs[word].called, of_word + PG_SLOT_PAIRED * width);
      count_columns(sweeper->pairs[word].alleles, of_word + PG_SLOT_HETEROZYGOUS * width);
    }
    for (int32_t pop = 0; pop < n_pops; pop++)
      add_pop(simd, sweeper, pop, pops + (int64_t)pop * PG_N_POP_SUMS);
  }
  for (int64_t count = 0; count < PG_N_SLOT_COUNTS; count++)
    pg_add_totals(totals->slots + count * n_slots, counts + count * width, n_slots);
}
PG_DISPATCH_CALL(ploidy_task, count_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_count_heterozygotes(pg_job *job, const pg_grouping *grouping, int64_t *slots,
                            double *pops) {
  const int64_t width = PG_ROUND_UP((int64_t)grouping->source->n_slots, 64);
  return pg_sweep_blocks(job, grouping, ploidy_task, &(ploidy_counts){slots, pops},
                         PG_N_SLOT_COUNTS * width * (int64_t)sizeof *slots);
}
