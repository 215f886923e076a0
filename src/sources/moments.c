#include "sources/moments.h"

#include "base/small.h"
#include "kernels/transpose.h"

/* A table has the sums of each subset of four SNPs, LANES cells at a time. */
enum { NIBBLES = PG_TILE / 4, SUBSETS = 16, LANES = 8 };
typedef double subset_table[NIBBLES][SUBSETS][LANES];

/* Tables pay for themselves from this many targets of one or two slots. */
enum { FEWEST_PEOPLE = 32 };

typedef struct {
  int32_t n, slots[2];
} target_slots;

typedef struct {
  pg_moment_cells cells;
  int32_t n_targets, n_words;
  const target_slots *people; /* NULL unless the targets are many, and have two slots at most */
  double *sums;
} moment_plan;

/* What one draw adds to the cells at each SNP of a tile, and what a counted allele adds besides. */
typedef struct {
  pg_tile_row *of_draw, *of_allele, *variances;
  uint64_t usable;
  subset_table *draw_tables, *allele_tables;
  double *totals;                      /* of `of_draw` */
  uint32_t *called, *alleles, *halves; /* transposed: the two halves of the tile, by slots */
} tile_terms;

static tile_terms take_terms(const moment_plan *plan, pg_scratch *scratch) {
  const int32_t n = plan->cells.n_references, width = plan->cells.noise;
  const int64_t is_tabled = plan->people != NULL, n_bits = is_tabled * 128 * plan->n_words;
  tile_terms terms = {0};
  terms.of_draw = PG_TAKE(scratch, pg_tile_row, width);
  terms.of_allele = PG_TAKE(scratch, pg_tile_row, n);
  terms.variances = PG_TAKE(scratch, pg_tile_row, n);
  terms.draw_tables = PG_TAKE(scratch, subset_table, (is_tabled * PG_CEIL_DIV(width, LANES)));
  terms.allele_tables = PG_TAKE(scratch, subset_table, (is_tabled * PG_CEIL_DIV(n, LANES)));
  terms.totals = PG_TAKE(scratch, double, width);
  terms.called = PG_TAKE(scratch, uint32_t, n_bits);
  terms.alleles = PG_TAKE(scratch, uint32_t, n_bits);
  terms.halves = PG_TAKE(scratch, uint32_t, n_bits);
  return terms;
}

PG_INLINE void find_terms(pg_simd simd, const pg_moment_cells *cells, const pg_sweeper *sweeper,
                          tile_terms *terms) {
  pg_tile_row *c = terms->of_allele, *v = terms->variances;
  terms->usable = UINT64_MAX;
  for (int32_t i = 0; i < cells->n_references; i++) {
    pg_tile_counts counts;
    pg_count_pop(simd, sweeper, i, &counts);
    pg_sampling_variances(&counts, v[i]);
    pg_copy(c[i], counts.frequency, PG_TILE);
    if (i > 0) pg_add(c[i], -1, c[0], PG_TILE);
    terms->usable &= pg_at_least(simd, counts.count, 2);
  }
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const bool is_usable = (terms->usable >> snp) & 1U;
    terms->of_draw[cells->draws][snp] = is_usable;
    for (int32_t i = 0; !is_usable && i < cells->n_references; i++)
      c[i][snp] = v[i][snp] = 0;
  }
  pg_tile_row *product = terms->of_draw + cells->products;
  for (int32_t i = 0; i < cells->n_references; i++) {
    const double sign = i == 0 ? 1 : -1;
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++)
      terms->of_draw[i][snp] = sign * c[0][snp] * c[i][snp] - v[0][snp];
    for (int32_t j = 1; j <= i; j++, product++) {
      PG_OMP(simd)
      for (int32_t snp = 0; snp < PG_TILE; snp++)
        (*product)[snp] = c[i][snp] * c[j][snp] - v[0][snp];
    }
    if (i > 0) pg_add(product[-1], -1, v[i], PG_TILE);
  }
  pg_scaled(c[0], -2, c[0], PG_TILE);
}

PG_INLINE void add_population(pg_simd simd, const pg_moment_cells *cells, const tile_terms *terms,
                              const pg_tile_counts *counts, double *sums) {
  const uint64_t seen = pg_at_least(simd, counts->count, 1) & terms->usable;
  if (seen == 0) return;
  const uint64_t seen_twice = pg_at_least(simd, counts->count, 2) & terms->usable;
  pg_tile_row draws, alleles, variances;
  pg_sampling_variances(counts, variances);
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    draws[snp] = counts->count[snp] * terms->of_draw[cells->draws][snp];
    alleles[snp] = draws[snp] * counts->frequency[snp];
    variances[snp] *= draws[snp] >= 2 ? 1 : 0;
  }
  for (int32_t cell = 0; cell < cells->noise; cell++)
    sums[cell] += pg_dot(draws, terms->of_draw[cell], PG_TILE);
  for (int32_t cell = 0; cell < cells->n_references; cell++)
    sums[cell] += pg_dot(alleles, terms->of_allele[cell], PG_TILE);
  sums[0] += pg_dot(alleles, counts->frequency, PG_TILE);
  sums[cells->noise] += pg_dot(draws, variances, PG_TILE);
  sums[cells->seen_twice] += (double)pg_count_bits(simd, seen_twice);
  sums[cells->seen] += (double)pg_count_bits(simd, seen);
}

PG_INLINE void fill_tables(pg_tile_row *rows, int32_t width, subset_table *tables) {
  for (int32_t first = 0; first < width; first += LANES) {
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      double(*subsets)[LANES] = tables[first / LANES][snp / 4], values[LANES] = {0};
      for (int32_t lane = 0; lane < PG_MIN(LANES, width - first); lane++)
        values[lane] = rows[first + lane][snp];
      const int32_t bit = 1 << (snp % 4);
      for (int32_t rest = 0; rest < bit; rest++) {
        PG_OMP(simd)
        for (int32_t lane = 0; lane < LANES; lane++)
          subsets[bit + rest][lane] = subsets[rest][lane] + values[lane];
      }
    }
  }
}

/* Adds `factor` times the rows' sums over the SNPs in `bits`. */
PG_INLINE void add_subset(subset_table *tables, int32_t width, uint64_t bits, double factor,
                          double *sums) {
  for (int32_t first = 0; bits != 0 && first < width; first += LANES, tables++) {
    double found[LANES];
    PG_OMP(simd)
    for (int32_t lane = 0; lane < LANES; lane++) {
      double sum[2] = {0};
#pragma GCC unroll 16
      for (int32_t nibble = 0; nibble < NIBBLES; nibble++)
        sum[nibble % 2] += (*tables)[nibble][(bits >> (4 * nibble)) & 15U][lane];
      found[lane] = sum[0] + sum[1];
    }
    pg_add(sums + first, factor, found, PG_MIN(LANES, width - first));
  }
}

PG_INLINE void transpose_plane(pg_simd simd, const uint64_t *plane, int32_t n_words, uint32_t *to) {
  const int64_t step = sizeof(pg_tile_word) / sizeof(uint64_t);
  for (int64_t word = 0; word < n_words; word++) {
    const pg_bits bits = {to + 128 * word, PG_TILE, 64};
    pg_bit_transpose(simd, (const pg_word *)(plane + word * step), 2, 1, &bits);
  }
}

PG_INLINE uint64_t bits_of_slot(const uint32_t *transposed, int32_t slot) {
  const uint32_t *low = transposed + slot + (slot & ~63);
  return low[0] | (uint64_t)low[64] << 32;
}

/* As add_population(). Whole tiles of a tract, which are most, add their draws in one step. */
PG_INLINE void add_person(pg_simd simd, const pg_moment_cells *cells, const tile_terms *terms,
                          const target_slots *person, bool has_halves, double *sums) {
  uint64_t called[2] = {0}, alleles[2] = {0};
  int32_t n_whole = 0;
  for (int32_t i = 0; i < person->n; i++) {
    called[i] = bits_of_slot(terms->called, person->slots[i]) & terms->usable;
    alleles[i] = bits_of_slot(terms->alleles, person->slots[i]) & terms->usable;
    if (called[i] == terms->usable)
      n_whole++;
    else
      add_subset(terms->draw_tables, cells->noise, called[i], 1, sums);
    add_subset(terms->allele_tables, cells->n_references, alleles[i], 1, sums);
  }
  if ((called[0] | called[1]) == 0) return;
  if (n_whole > 0) pg_add(sums, n_whole, terms->totals, cells->noise);
  const uint64_t both = called[0] & called[1];
  const double noise = 0.5 * (double)pg_count_bits(simd, (alleles[0] ^ alleles[1]) & both);
  sums[0] += (double)(pg_count_bits(simd, alleles[0]) + pg_count_bits(simd, alleles[1])) - noise;
  sums[cells->noise] += noise;
  sums[cells->seen_twice] += (double)pg_count_bits(simd, both);
  sums[cells->seen] += (double)pg_count_bits(simd, called[0] | called[1]);
  if (!has_halves) return;
  const uint64_t halves = bits_of_slot(terms->halves, person->slots[0]) & terms->usable;
  add_subset(terms->allele_tables, cells->n_references, halves, -0.5, sums);
  sums[0] -= 0.75 * (double)pg_count_bits(simd, halves);
}

PG_INLINE void add_people(pg_simd simd, const moment_plan *plan, const pg_sweeper *sweeper,
                          const tile_terms *terms, double *sums) {
  const pg_moment_cells *cells = &plan->cells;
  fill_tables(terms->of_draw, cells->noise, terms->draw_tables);
  fill_tables(terms->of_allele, cells->n_references, terms->allele_tables);
  pg_zero(terms->totals, cells->noise);
  add_subset(terms->draw_tables, cells->noise, terms->usable, 1, terms->totals);
  transpose_plane(simd, sweeper->words->called, plan->n_words, terms->called);
  transpose_plane(simd, sweeper->words->alleles, plan->n_words, terms->alleles);
  if (sweeper->has_halves)
    transpose_plane(simd, sweeper->pairs->alleles, plan->n_words, terms->halves);
  for (int32_t target = 0; target < plan->n_targets; target++, sums += cells->n_cells)
    add_person(simd, cells, terms, &plan->people[target], sweeper->has_halves, sums);
}

PG_INLINE void sum_block(pg_simd simd, const moment_plan *plan, pg_sweeper *sweeper) {
  const pg_moment_cells *cells = &plan->cells;
  const int64_t size = (int64_t)cells->n_cells * plan->n_targets;
  double *sums = plan->sums + sweeper->block * size;
  tile_terms terms = take_terms(plan, &(pg_scratch){.start = sweeper->scratch});
  pg_zero(sums, size);
  while (pg_next_tile(sweeper)) {
    find_terms(simd, cells, sweeper, &terms);
    if (plan->people != NULL) {
      add_people(simd, plan, sweeper, &terms, sums);
      continue;
    }
    for (int64_t target = 0; target < plan->n_targets; target++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, cells->n_references + (int32_t)target, &counts);
      add_population(simd, cells, &terms, &counts, sums + target * cells->n_cells);
    }
  }
}
PG_DISPATCH_CALL(moments_task, sum_block(simd, plan, sweeper), (plan, sweeper), const void *plan,
                 pg_sweeper *sweeper)

/* NULL if some target has more than two slots. */
static const target_slots *find_people(pg_job *job, const pg_grouping *grouping,
                                       int32_t n_references) {
  target_slots *people = PG_NEW(job, target_slots, grouping->n_pops - n_references);
  for (int32_t slot = 0; people != NULL && slot < grouping->source->n_slots; slot++) {
    if (grouping->slot_pops[slot] < n_references) continue;
    target_slots *person = &people[grouping->slot_pops[slot] - n_references];
    if (person->n == 2) return NULL;
    person->slots[person->n++] = slot;
  }
  return people;
}

bool pg_sum_moments(pg_job *job, const pg_grouping *grouping, int32_t n_references, double *sums) {
  moment_plan plan = {.cells = pg_moment_cells_of(n_references),
                      .n_targets = grouping->n_pops - n_references,
                      .n_words = PG_CEIL_DIV(grouping->source->n_slots, 64)};
  plan.sums = sums;
  if (plan.n_targets >= FEWEST_PEOPLE) plan.people = find_people(job, grouping, n_references);
  pg_scratch scratch = {.only_measures = true};
  take_terms(&plan, &scratch);
  return !pg_failed(job) && pg_sweep_blocks(job, grouping, moments_task, &plan, scratch.used);
}
