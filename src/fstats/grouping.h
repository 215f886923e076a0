/* One pass over the SNP blocks of a grouping. A block is summed by one thread, in SNP
 * order, so no result depends on the number of threads or on which other blocks are in the pass. */
#ifndef PG_FSTATS_GROUPING_H
#define PG_FSTATS_GROUPING_H

#include "io/source.h"
#include "kernels/count.h"

typedef struct pg_grouping {
  const pg_source *source;
  int32_t n_pops, n_blocks;
  const int32_t *slot_pops;     /* each slot's population, or -1 if it is not counted */
  const int32_t *block_lengths; /* the source's SNPs, in order */
  /* A sample whose two alleles are not independent counts once. `joined` has a run of bits, in
   * whole words, for each part of the genome: the first slots of such samples. NULL if there are
   * none. */
  const uint64_t *joined;
  const int32_t *block_parts;
  bool ignores_halves;              /* in sampling variances, as admixtools does */
  const struct pg_grouping *second; /* NULL, or other genotypes in the same blocks, read in step */
} pg_grouping;

/* What one thread has of its current block. */
typedef struct pg_sweeper {
  const pg_grouping *grouping;
  struct pg_sweeper *second;
  int32_t block;
  int32_t first, n_snps; /* the tile */
  pg_tile_word *words;   /* uncalled past n_snps */
  pg_tile_word *pairs; /* at the first slot of each joined sample: heterozygous, and both called */
  bool has_halves;     /* whether any of them is heterozygous in the tile */
  void *scratch;       /* the task's own; zero at first, and kept between blocks */

  pg_simd simd;
  const pg_segment *segments;
  const int32_t *pop_segments;
  pg_cursor *cursor;
  const pg_chunk *read;
  int32_t capacity, read_first, next_read, block_end;
} pg_sweeper;

/* Made by PG_DISPATCH_CALL. */
typedef void (*pg_block_task)(pg_simd simd, const void *context, pg_sweeper *sweeper);

/* Verifies that the blocks cover the SNPs exactly, and that every population exists. */
bool pg_grouping_check(pg_job *job, const pg_grouping *grouping);

/* Runs a task once for each block. */
bool pg_sweep_blocks(pg_job *job, const pg_grouping *grouping, pg_block_task task,
                     const void *context, int64_t scratch_bytes);

/* Moves to the next tile of the block; false at its end. */
bool pg_next_tile(pg_sweeper *sweeper);

/* A bit for each SNP that the tile has. */
static inline uint64_t pg_snps_of_tile(const pg_sweeper *sweeper) {
  return UINT64_MAX >> (PG_TILE - sweeper->n_snps);
}

/* Counts the bits that a population has in the sweeper's `words` or `pairs`. */
PG_INLINE void pg_count_words(pg_simd simd, const pg_sweeper *sweeper, const pg_tile_word *words,
                              int32_t pop, pg_tile_counts *counts) {
  pg_count_alleles(simd, words, sweeper->segments + sweeper->pop_segments[pop],
                   sweeper->segments + sweeper->pop_segments[pop + 1], counts);
}

static inline const uint64_t *pg_joined_slots(const pg_sweeper *sweeper) {
  const pg_grouping *grouping = sweeper->grouping;
  return grouping->joined + grouping->block_parts[sweeper->block] * (int64_t)sweeper->read->words;
}

PG_INLINE bool pg_has_joined(const pg_sweeper *sweeper, int32_t pop) {
  const uint64_t *joined = pg_joined_slots(sweeper);
  for (int32_t i = sweeper->pop_segments[pop]; i < sweeper->pop_segments[pop + 1]; i++)
    if ((joined[sweeper->segments[i].word] & sweeper->segments[i].bits) != 0) return true;
  return false;
}

/* Makes halves of the heterozygotes, which `counts` has as carriers. */
PG_INLINE void pg_halve(const pg_tile_counts *pairs, pg_tile_counts *restrict counts) {
  counts->has_halves = true;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    /* Whole numbers again, so that equal frequencies compare as equal. */
    const double n = counts->count[snp], carriers = (int32_t)(counts->frequency[snp] * n + 0.25);
    counts->halves[snp] = (int32_t)(pairs->frequency[snp] * pairs->count[snp] + 0.25);
    counts->frequency[snp] = (carriers - counts->halves[snp] / 2) / PG_MAX(n, 1);
  }
}

PG_INLINE void pg_count_pop(pg_simd simd, const pg_sweeper *sweeper, int32_t pop,
                            pg_tile_counts *counts) {
  pg_count_words(simd, sweeper, sweeper->words, pop, counts);
  if (!sweeper->has_halves || !pg_has_joined(sweeper, pop)) return;
  pg_tile_counts pairs;
  pg_count_words(simd, sweeper, sweeper->pairs, pop, &pairs);
  pg_halve(&pairs, counts);
  counts->has_halves = !sweeper->grouping->ignores_halves;
}

/* Adds a task's counts to those that all threads share. Whole numbers add up in any order. */
static inline void pg_add_totals(int64_t *totals, const int64_t *counts, int64_t n) {
  for (int64_t i = 0; i < n; i++)
    __atomic_fetch_add(&totals[i], counts[i], __ATOMIC_RELAXED);
}

/* A task's scratch, taken piece by piece on cache lines. One layout serves to measure it too. */
typedef struct {
  char *start;
  int64_t used;
  bool only_measures;
} pg_scratch;

static inline void *pg_take(pg_scratch *scratch, int64_t count, size_t size) {
  void *piece = scratch->only_measures ? NULL : scratch->start + scratch->used;
  scratch->used += PG_ROUND_UP(count * (int64_t)size, 64);
  return piece;
}
#define PG_TAKE(scratch, type, count) ((type *)pg_take(scratch, count, sizeof(type)))

#endif
