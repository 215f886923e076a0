#include "fstats/survey.h"

#include <math.h>
#include <string.h>

typedef struct {
  uint64_t *slots;
} ploidy_survey;

static bool any_set(const uint64_t *bits, int32_t words) {
  for (int32_t word = 0; word < words; word++)
    if (__atomic_load_n(&bits[word], __ATOMIC_RELAXED) != 0) return true;
  return false;
}

PG_INLINE uint64_t differs(uint64_t alleles, uint64_t called, uint64_t next_alleles,
                           uint64_t next_called) {
  return (alleles ^ (alleles >> 1 | next_alleles << 63)) & called &
         (called >> 1 | next_called << 63);
}

PG_INLINE void ploidy_task_body(const ploidy_survey *survey, pg_sweeper *sweeper) {
  const int32_t words = PG_CEIL_DIV(sweeper->panel->source->n_slots, 64);
  uint64_t *restrict seen = sweeper->scratch;
  while (any_set(survey->slots, words)) {
    const pg_block *block = pg_sweeper_read(sweeper);
    if (block == NULL) return;
    for (int64_t snp = 0; snp < block->n_snps; snp++) {
      const uint64_t *alleles = block->alleles + snp * words, *called = block->called + snp * words;
      PG_OMP(simd)
      for (int32_t word = 0; word < words - 1; word++)
        seen[word] |= differs(alleles[word], called[word], alleles[word + 1], called[word + 1]);
      seen[words - 1] |= differs(alleles[words - 1], called[words - 1], 0, 0);
    }
    for (int32_t word = 0; word < words; word++)
      __atomic_fetch_and(&survey->slots[word], ~seen[word], __ATOMIC_RELAXED);
  }
}
PG_DISPATCH(ploidy_task, (survey, sweeper), const void *survey, pg_sweeper *sweeper)

bool pg_clear_heterozygous(pg_job *job, const pg_panel *panel, uint64_t *slots) {
  const int64_t words = PG_CEIL_DIV(panel->source->n_slots, 64);
  return pg_sweep_blocks(job, panel, ploidy_task, &(ploidy_survey){slots}, words * 8);
}

typedef struct {
  const pg_snp_tests *tests;
  uint8_t *flaws;
  int32_t *has_two;
} snp_survey;

/* Over the populations, for each SNP of a tile. */
typedef struct {
  double missing[PG_TILE], alleles[PG_TILE], calls[PG_TILE];
  double highest[PG_TILE], lowest[PG_TILE], outgroup[PG_TILE];
  uint64_t too_few;
} snp_totals;

PG_INLINE void add_pop(const pg_tile_counts *counts, bool for_maf, snp_totals *restrict sum) {
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts->frequency[snp], missing = counts->count[snp] == 0 ? 1 : 0;
    const double high = sum->highest[snp], low = sum->lowest[snp];
    sum->missing[snp] += missing;
    sum->highest[snp] = PG_MAX(high, p);
    sum->lowest[snp] = PG_MIN(low, p + missing);
  }
  if (!for_maf) return;
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    sum->alleles[snp] += counts->frequency[snp] * counts->count[snp];
    sum->calls[snp] += counts->count[snp];
  }
}

PG_INLINE bool tests_maf(const pg_snp_tests *tests) {
  return tests->min_maf > 0 || tests->max_maf < 0.5;
}

PG_INLINE uint8_t flaws_of(const pg_snp_tests *tests, const snp_totals *sum, int32_t snp,
                           int32_t n_pops) {
  int32_t flaws = 0;
  if (sum->missing[snp] / n_pops > tests->max_missing) flaws |= PG_SNP_MISSING;
  if (tests_maf(tests)) {
    const double p = rint(sum->alleles[snp]) / sum->calls[snp], maf = PG_MIN(p, 1 - p);
    if (!(maf >= tests->min_maf && maf <= tests->max_maf)) flaws |= PG_SNP_FREQUENCY;
  }
  if (sum->too_few >> snp & 1U) flaws |= PG_SNP_FEW_ALLELES;
  if (tests->outgroup >= 0 && (sum->outgroup[snp] == 0 || sum->outgroup[snp] == 1))
    flaws |= PG_SNP_FIXED_IN_OUTGROUP;
  if (sum->highest[snp] <= sum->lowest[snp]) flaws |= PG_SNP_UNIFORM;
  if (sum->highest[snp] == 0 || sum->lowest[snp] == 1) flaws |= PG_SNP_FIXED;
  return (uint8_t)flaws;
}

PG_INLINE void test_snps(pg_simd simd, const snp_survey *survey, pg_sweeper *sweeper) {
  const int32_t n_pops = sweeper->panel->n_pops;
  while (pg_next_tile(sweeper)) {
    snp_totals sum = {0};
    for (int32_t snp = 0; snp < PG_TILE; snp++)
      sum.lowest[snp] = 1;
    for (int32_t pop = 0; pop < n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      add_pop(&counts, tests_maf(survey->tests), &sum);
      const double min_count = survey->tests->min_counts[pop];
      if (min_count > 0) sum.too_few |= ~pg_at_least(simd, counts.count, min_count);
      if (!__atomic_load_n(&survey->has_two[pop], __ATOMIC_RELAXED) &&
          pg_at_least(simd, counts.count, 2) != 0)
        __atomic_store_n(&survey->has_two[pop], 1, __ATOMIC_RELAXED);
      if (pop == survey->tests->outgroup)
        memcpy(sum.outgroup, counts.frequency, sizeof sum.outgroup);
    }
    for (int32_t snp = 0; snp < sweeper->n_snps; snp++)
      survey->flaws[sweeper->first + snp] = flaws_of(survey->tests, &sum, snp, n_pops);
  }
}
PG_DISPATCH_CALL(snp_task, test_snps(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_test_snps(pg_job *job, const pg_panel *panel, const pg_snp_tests *tests, uint8_t *flaws,
                  int32_t *has_two) {
  memset(has_two, 0, (size_t)panel->n_pops * sizeof *has_two);
  return pg_sweep_blocks(job, panel, snp_task, &(snp_survey){tests, flaws, has_two}, 0);
}

typedef struct {
  double unknown, *frequencies, *counts;
} allele_table;

PG_INLINE void tabulate(pg_simd simd, const allele_table *table, pg_sweeper *sweeper) {
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < sweeper->panel->n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      const int64_t first = (int64_t)pop * sweeper->panel->source->n_snps + sweeper->first;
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

bool pg_tabulate_alleles(pg_job *job, const pg_panel *panel, double unknown, double *frequencies,
                         double *counts) {
  return pg_sweep_blocks(job, panel, table_task, &(allele_table){unknown, frequencies, counts}, 0);
}
