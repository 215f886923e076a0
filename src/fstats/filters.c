#include "fstats/filters.h"

#include <math.h>
#include <string.h>

typedef struct {
  const pg_snp_tests *tests;
  uint8_t *flaws;
  int64_t *coverage;
  int32_t n_required; /* populations that count for max_missing */
} snp_filter;

/* Of one population: where in the tile it has one draw and two, and its sums over the block. */
typedef struct {
  uint64_t seen, seen_twice;
  int64_t sums[PG_N_COVERAGES];
} pop_coverage;

typedef struct {
  pop_coverage *pops;
  uint64_t *counted, *always; /* slots: of any population; called throughout the tile */
} workspace;

static workspace lay_out(pg_scratch *scratch, const pg_grouping *grouping) {
  const int64_t words = PG_CEIL_DIV(grouping->source->n_slots, 64);
  workspace work;
  work.pops = PG_TAKE(scratch, pop_coverage, grouping->n_pops);
  work.counted = PG_TAKE(scratch, uint64_t, words);
  work.always = PG_TAKE(scratch, uint64_t, words);
  return work;
}

/* Flags the SNPs at which all populations together show one allele, and finds `always`. */
PG_INLINE void test_fixed(const pg_sweeper *sweeper, const workspace *work, uint8_t *flaws) {
  const int32_t n_snps = sweeper->n_snps;
  uint64_t carriers[PG_TILE] = {0}, others[PG_TILE] = {0};
  for (int64_t word = 0; word < sweeper->read->words; word++) {
    const pg_tile_word *tile = &sweeper->words[word];
    const uint64_t counted = work->counted[word], *halves = sweeper->pairs[word].alleles;
    uint64_t always = counted;
    PG_OMP(simd reduction(& : always))
    for (int32_t snp = 0; snp < n_snps; snp++) {
      always &= tile->called[snp];
      carriers[snp] |= tile->alleles[snp] & counted;
      others[snp] |= ((tile->called[snp] ^ tile->alleles[snp]) | halves[snp]) & counted;
    }
    work->always[word] = always;
  }
  for (int32_t snp = 0; snp < n_snps; snp++)
    flaws[snp] = carriers[snp] == 0 || others[snp] == 0 ? PG_SNP_FIXED : 0;
}

/* Most populations of modern data have two slots without a gap in a tile, and need no count. */
PG_INLINE void find_seen(pg_simd simd, const pg_sweeper *sweeper, const uint64_t *always,
                         int32_t pop, pop_coverage *coverage) {
  uint64_t fewest = 0;
  for (int32_t i = sweeper->pop_segments[pop]; i < sweeper->pop_segments[pop + 1]; i++)
    fewest += pg_count_bits(simd, always[sweeper->segments[i].word] & sweeper->segments[i].bits);
  if (fewest >= 2) {
    coverage->seen = coverage->seen_twice = pg_snps_of_tile(sweeper);
    return;
  }
  pg_tile_counts counts;
  pg_count_words(simd, sweeper, sweeper->words, pop, &counts);
  coverage->seen = pg_at_least(simd, counts.count, 1);
  coverage->seen_twice = pg_at_least(simd, counts.count, 2);
}

/* Flags the SNPs with too few draws, and returns those within max_missing. */
PG_INLINE uint64_t test_gaps(const snp_filter *filter, const pg_sweeper *sweeper,
                             const pop_coverage *pops, uint8_t *flaws) {
  const pg_snp_tests *tests = filter->tests;
  uint64_t missing[32] = {0}; /* bit b of each SNP's count of populations */
  uint64_t too_few = 0, kept = 0;
  int32_t n_bits = 0;
  for (int32_t pop = 0; pop < sweeper->grouping->n_pops; pop++) {
    if (tests->needs_two[pop]) too_few |= ~pops[pop].seen_twice;
    uint64_t carry = tests->must_have[pop] ? ~pops[pop].seen & pg_snps_of_tile(sweeper) : 0;
    for (int32_t bit = 0; carry != 0; bit++) {
      missing[bit] ^= carry;
      carry &= ~missing[bit];
      n_bits = PG_MAX(n_bits, bit + 1);
    }
  }
  for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
    uint32_t n_missing = 0;
    for (int32_t bit = 0; bit < n_bits; bit++)
      n_missing |= (uint32_t)(missing[bit] >> snp & 1U) << bit;
    const bool is_kept = (double)n_missing / PG_MAX(filter->n_required, 1) <= tests->max_missing;
    kept |= (uint64_t)is_kept << snp;
    flaws[snp] |= (is_kept ? 0 : PG_SNP_MISSING) | (too_few >> snp & 1U ? PG_SNP_FEW_ALLELES : 0);
  }
  return kept;
}

PG_INLINE bool tests_maf(const pg_snp_tests *tests) {
  return tests->min_maf > 0 || tests->max_maf < 0.5;
}

PG_INLINE void test_frequencies(pg_simd simd, const pg_snp_tests *tests, const pg_sweeper *sweeper,
                                uint8_t *flaws) {
  pg_tile_row alleles = {0}, calls = {0}, highest = {0}, lowest, outgroup;
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    lowest[snp] = 1;
    outgroup[snp] = 0.5;
  }
  for (int32_t pop = 0; pop < sweeper->grouping->n_pops; pop++) {
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, pop, &counts);
    if (pop == tests->outgroup) memcpy(outgroup, counts.frequency, sizeof outgroup);
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      const double p = counts.frequency[snp], high = highest[snp], low = lowest[snp];
      const double p_or_one = p + (counts.count[snp] == 0 ? 1 : 0);
      alleles[snp] += p * counts.count[snp];
      calls[snp] += counts.count[snp];
      highest[snp] = PG_MAX(high, p);
      lowest[snp] = PG_MIN(low, p_or_one);
    }
  }
  for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
    if (tests_maf(tests)) {
      const double p = rint(2 * alleles[snp]) / 2 / calls[snp], maf = PG_MIN(p, 1 - p);
      if (!(maf >= tests->min_maf && maf <= tests->max_maf)) flaws[snp] |= PG_SNP_FREQUENCY;
    }
    if (outgroup[snp] == 0 || outgroup[snp] == 1) flaws[snp] |= PG_SNP_FIXED_IN_OUTGROUP;
    if (highest[snp] <= lowest[snp]) flaws[snp] |= PG_SNP_UNIFORM;
  }
}

PG_INLINE void add_coverage(pg_simd simd, uint64_t kept, pop_coverage *pop) {
  pop->sums[PG_SEEN] += (int64_t)pg_count_bits(simd, pop->seen);
  pop->sums[PG_SEEN_TWICE] += (int64_t)pg_count_bits(simd, pop->seen_twice);
  pop->sums[PG_KEPT_SEEN] += (int64_t)pg_count_bits(simd, pop->seen & kept);
  pop->sums[PG_KEPT_SEEN_TWICE] += (int64_t)pg_count_bits(simd, pop->seen_twice & kept);
}

PG_INLINE void test_snps(pg_simd simd, const snp_filter *filter, pg_sweeper *sweeper) {
  const pg_snp_tests *tests = filter->tests;
  const pg_grouping *grouping = sweeper->grouping;
  const workspace work = lay_out(&(pg_scratch){.start = sweeper->scratch}, grouping);
  memset(work.pops, 0, (size_t)grouping->n_pops * sizeof *work.pops);
  for (int32_t i = 0; i < sweeper->pop_segments[grouping->n_pops]; i++)
    work.counted[sweeper->segments[i].word] |= sweeper->segments[i].bits;
  int64_t draws[PG_TILE] = {0};
  while (pg_next_tile(sweeper)) {
    uint8_t *flaws = filter->flaws + sweeper->first;
    test_fixed(sweeper, &work, flaws);
    for (int32_t pop = 0; pop < grouping->n_pops; pop++)
      find_seen(simd, sweeper, work.always, pop, &work.pops[pop]);
    const uint64_t kept = test_gaps(filter, sweeper, work.pops, flaws);
    for (int32_t pop = 0; pop < grouping->n_pops; pop++)
      add_coverage(simd, kept, &work.pops[pop]);
    for (int64_t word = 0; word < sweeper->read->words; word++)
      pg_add_counts(simd, sweeper->words[word].called, PG_TILE, work.counted[word], draws);
    if (tests_maf(tests) || tests->outgroup >= 0 || tests->finds_uniform)
      test_frequencies(simd, tests, sweeper, flaws);
  }
  for (int64_t pop = 0; pop < grouping->n_pops; pop++)
    pg_add_totals(filter->coverage + pop * PG_N_COVERAGES, work.pops[pop].sums, PG_N_COVERAGES);
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    pg_add_totals(filter->coverage + (int64_t)grouping->n_pops * PG_N_COVERAGES, &draws[snp], 1);
}
PG_DISPATCH_CALL(snp_task, test_snps(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_test_snps(pg_job *job, const pg_grouping *grouping, const pg_snp_tests *tests,
                  uint8_t *flaws, int64_t *coverage) {
  snp_filter filter = {tests, flaws, coverage, 0};
  for (int32_t pop = 0; pop < grouping->n_pops; pop++)
    filter.n_required += tests->must_have[pop];
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, grouping);
  return pg_sweep_blocks(job, grouping, snp_task, &filter, scratch.used);
}

typedef struct {
  double unknown, *frequencies, *counts;
} allele_table;

PG_INLINE void tabulate(pg_simd simd, const allele_table *table, pg_sweeper *sweeper) {
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < sweeper->grouping->n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      const int64_t first = (int64_t)pop * sweeper->grouping->source->n_snps + sweeper->first;
      for (int32_t snp = 0; snp < sweeper->n_snps; snp++) {
        table->counts[first + snp] = counts.count[snp];
        table->frequencies[first + snp] =
            counts.count[snp] > 0 ? counts.frequency[snp] : table->unknown;
      }
    }
  }
}
PG_DISPATCH_CALL(table_task, tabulate(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_tabulate_alleles(pg_job *job, const pg_grouping *grouping, double unknown,
                         double *frequencies, double *counts) {
  return pg_sweep_blocks(job, grouping, table_task, &(allele_table){unknown, frequencies, counts},
                         0);
}
