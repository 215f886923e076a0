/* Rows share their sides, and a row is the product of its two. Where many rows fall in one patch, a
 * strip of left sides by a strip of right ones, the Gram kernel does all of them at once. */
#include <string.h>

#include "fstats/direct_terms.h"
#include "kernels/gram.h"

/* A patch costs as much as this many rows on their own. */
enum { PATCH = PG_STRIP * PG_STRIP, ROWS_PER_PATCH = 64, ALONE = -1, WHOLE = -2 };

typedef struct {
  const pg_direct *direct;
  int32_t n_patches, *patch_strips; /* for each, the left and the right */
  int32_t *row_patches;             /* or ALONE, or WHOLE for a row that does not split */
  int32_t n_others, *others;        /* the rows in no patch */
  bool has_alone, corrects;
} direct_plan;

typedef struct {
  int64_t stride;      /* the sides that `planes` keeps: all, or only those of the latest strip */
  pg_tile_row *planes; /* sides by planes */
  pg_strip *strips;    /* planes by strips */
  uint64_t *counted;
} side_tile;

typedef struct {
  double numerators[PATCH], denominators[PATCH];
  int64_t n_snps[PATCH];
} patch_sums;

typedef struct {
  pop_terms *terms;
  side_tile left, right;
  patch_sums *patches;
  row_sums *others;
} workspace;

static void take_side(pg_scratch *scratch, const direct_plan *plan, int32_t n, side_tile *side) {
  const int64_t width = PG_ROUND_UP((int64_t)n, PG_STRIP);
  const int64_t planes = n_planes(plan->direct);
  side->stride = plan->has_alone ? width : PG_STRIP;
  side->planes = PG_TAKE(scratch, pg_tile_row, (side->stride * planes));
  side->strips = PG_TAKE(scratch, pg_strip, plan->n_patches > 0 ? width / PG_STRIP * planes : 0);
  side->counted = PG_TAKE(scratch, uint64_t, width);
}

static void lay_out(pg_scratch *scratch, const direct_plan *plan, int32_t n_pops, workspace *work) {
  work->terms = PG_TAKE(scratch, pop_terms, n_pops);
  take_side(scratch, plan, plan->direct->left.n, &work->left);
  take_side(scratch, plan, plan->direct->right.n, &work->right);
  work->patches = PG_TAKE(scratch, patch_sums, plan->n_patches);
  work->others = PG_TAKE(scratch, row_sums, plan->n_others);
}

static inline int32_t pop_of(const pg_sides *sides, int64_t row, int32_t member) {
  return sides->pops[member * sides->n + sides->of_rows[row]];
}

static inline quartet quartet_of(const pg_direct *direct, const pop_terms *terms, int64_t row) {
  const pop_terms *a = &terms[pop_of(&direct->left, row, 0)],
                  *b = &terms[pop_of(&direct->left, row, 1)];
  const pop_terms *c = &terms[pop_of(&direct->right, row, 0)],
                  *d = &terms[pop_of(&direct->right, row, 1)];
  return direct->statistic < PG_DIRECT_F3 ? (quartet){a, b, c, d} : (quartet){a, c, a, d};
}

static bool repeats_a_pop(const pg_direct *direct, int64_t row) {
  const int32_t a = pop_of(&direct->left, row, 0), b = pop_of(&direct->left, row, 1);
  const int32_t c = pop_of(&direct->right, row, 0), d = pop_of(&direct->right, row, 1);
  return a == c || a == d || b == c || b == d || (direct->statistic >= PG_DIRECT_F3 && c == d);
}

static bool plan_patches(pg_job *job, direct_plan *plan) {
  const pg_direct *direct = plan->direct;
  const int64_t n_right = PG_CEIL_DIV(direct->right.n, PG_STRIP);
  const int64_t n_cells = PG_CEIL_DIV(direct->left.n, PG_STRIP) * n_right;
  int32_t *cells = PG_NEW(job, int32_t, n_cells); /* the rows in each, and then its patch */
  int32_t *of_rows = plan->row_patches = PG_NEW(job, int32_t, direct->n_rows);
  plan->patch_strips = PG_NEW(job, int32_t, 2 * direct->n_rows);
  plan->others = PG_NEW(job, int32_t, direct->n_rows);
  if (pg_failed(job)) return false;
  for (int64_t row = 0; row < direct->n_rows; row++) {
    const int64_t cell =
        direct->left.of_rows[row] / PG_STRIP * n_right + direct->right.of_rows[row] / PG_STRIP;
    const bool repeats = repeats_a_pop(direct, row);
    plan->corrects |= repeats || direct->statistic >= PG_DIRECT_F3;
    of_rows[row] = repeats || direct->poly_only != 0 ? WHOLE : (int32_t)cell;
    cells[cell] += of_rows[row] != WHOLE;
  }
  for (int64_t cell = 0; cell < n_cells; cell++) {
    cells[cell] = cells[cell] < ROWS_PER_PATCH ? ALONE : plan->n_patches++;
    if (cells[cell] == ALONE) continue;
    int32_t *strips = plan->patch_strips + 2 * (int64_t)cells[cell];
    strips[0] = (int32_t)(cell / n_right);
    strips[1] = (int32_t)(cell % n_right);
  }
  for (int32_t row = 0; row < direct->n_rows; row++) {
    if (of_rows[row] != WHOLE) of_rows[row] = cells[of_rows[row]];
    /* The planes of a lone f3 cost more than the row itself. */
    if (of_rows[row] == ALONE && direct->statistic >= PG_DIRECT_F3) of_rows[row] = WHOLE;
    plan->has_alone |= of_rows[row] == ALONE;
    if (of_rows[row] < 0) plan->others[plan->n_others++] = row;
  }
  return true;
}

PG_INLINE void find_sides(pg_simd simd, const direct_plan *plan, const pop_terms *terms,
                          const pg_sides *sides, const side_tile *tile) {
  const pg_direct *direct = plan->direct;
  for (int64_t first = 0; first < sides->n; first += PG_STRIP) {
    pg_tile_row *strip_planes = tile->planes + (plan->has_alone ? first : 0);
    for (int64_t side = first; side < PG_MIN(first + PG_STRIP, sides->n); side++) {
      const pop_terms *a = &terms[sides->pops[side]], *b = &terms[sides->pops[sides->n + side]];
      pg_tile_row *planes = strip_planes + (side - first);
      if (direct->statistic < PG_DIRECT_F3) {
        tile->counted[side] = find_f4_side(direct, a, b, planes, tile->stride);
      } else if (sides == &direct->left) {
        tile->counted[side] = find_target_side(direct, a, planes, tile->stride);
      } else {
        tile->counted[side] = find_sources_side(a, b, planes, tile->stride);
      }
    }
    pg_strip *strips = tile->strips + first / PG_STRIP * n_planes(direct);
    for (int32_t plane = 0; plan->n_patches > 0 && plane < n_planes(direct); plane++)
      pg_fill_strips(simd, strip_planes[plane * tile->stride], 1, strips + plane);
  }
}

PG_INLINE void add_patch(pg_simd simd, const direct_plan *plan, const workspace *work,
                         int64_t patch, int32_t n_snps) {
  const int64_t left = plan->patch_strips[2 * patch], right = plan->patch_strips[2 * patch + 1];
  patch_sums *sums = &work->patches[patch];
  const int32_t planes = n_planes(plan->direct);
  for (int32_t plane = 0; plane < planes; plane++) {
    double *totals =
        plane < n_numerator_planes(plan->direct) ? sums->numerators : sums->denominators;
    pg_add_products(simd, &work->left.strips[left * planes + plane], PG_STRIP,
                    &work->right.strips[right * planes + plane], PG_STRIP, n_snps, totals,
                    PG_STRIP);
  }
  const uint64_t *counted = work->right.counted + right * PG_STRIP;
  for (int64_t i = 0; i < PG_STRIP; i++)
    pg_add_counts(simd, counted, PG_STRIP, work->left.counted[left * PG_STRIP + i],
                  sums->n_snps + i * PG_STRIP);
}

/* An OpenMP reduction would add its lanes one after another. */
PG_INLINE double dot(const double *x, const double *y) {
  double sums[8] = {0};
#pragma GCC unroll 8
  for (int32_t snp = 0; snp < PG_TILE; snp += 8) {
    PG_OMP(simd)
    for (int32_t lane = 0; lane < 8; lane++)
      sums[lane] += x[snp + lane] * y[snp + lane];
  }
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

PG_INLINE row_sums sum_alone(pg_simd simd, const pg_direct *direct, const workspace *work,
                             int64_t row) {
  const int32_t left = direct->left.of_rows[row], right = direct->right.of_rows[row];
  const uint64_t counted = work->left.counted[left] & work->right.counted[right];
  pg_tile_row *x = work->left.planes + left, *y = work->right.planes + right;
  const bool as_d = direct->statistic == PG_DIRECT_D;
  return (row_sums){dot(*x, *y), as_d ? dot(x[work->left.stride], y[work->right.stride]) : 0,
                    (int32_t)pg_count_bits(simd, counted)};
}

PG_INLINE void add_others(pg_simd simd, const direct_plan *plan, const workspace *work) {
  const pg_direct *direct = plan->direct;
  for (int32_t other = 0; other < plan->n_others; other++) {
    const int32_t row = plan->others[other];
    const row_sums sums = plan->row_patches[row] == ALONE
                              ? sum_alone(simd, direct, work, row)
                              : sum_row(direct, quartet_of(direct, work->terms, row));
    work->others[other].numerator += sums.numerator;
    work->others[other].denominator += sums.denominator;
    work->others[other].n_snps += sums.n_snps;
  }
}

static void store_block(const direct_plan *plan, const workspace *work, int64_t block) {
  const pg_direct *direct = plan->direct;
  const row_sums *other = work->others;
  for (int64_t row = 0, at = block * direct->n_rows; row < direct->n_rows; row++, at++) {
    row_sums sums;
    if (plan->row_patches[row] < 0) {
      sums = *other++;
    } else {
      const patch_sums *patch = &work->patches[plan->row_patches[row]];
      const int32_t cell =
          direct->left.of_rows[row] % PG_STRIP * PG_STRIP + direct->right.of_rows[row] % PG_STRIP;
      sums = (row_sums){patch->numerators[cell], patch->denominators[cell],
                        (double)patch->n_snps[cell]};
    }
    direct->numerators[at] = sums.numerator;
    if (direct->denominators != NULL) direct->denominators[at] = sums.denominator;
    direct->n_snps[at] = sums.n_snps;
  }
  memset(work->patches, 0, sizeof *work->patches * (size_t)plan->n_patches);
  memset(work->others, 0, sizeof *work->others * (size_t)plan->n_others);
}

PG_INLINE void sum_block(pg_simd simd, const direct_plan *plan, pg_sweeper *sweeper) {
  const pg_direct *direct = plan->direct;
  const int32_t n_pops = sweeper->grouping->n_pops;
  workspace work;
  lay_out(&(pg_scratch){.start = sweeper->scratch}, plan, n_pops, &work);
  while (pg_next_tile(sweeper)) {
    for (int32_t pop = 0; pop < n_pops; pop++) {
      pg_tile_counts counts;
      pg_count_pop(simd, sweeper, pop, &counts);
      find_terms(simd, &counts, plan->corrects, &work.terms[pop]);
    }
    if (plan->n_patches > 0 || plan->has_alone) {
      find_sides(simd, plan, work.terms, &direct->left, &work.left);
      find_sides(simd, plan, work.terms, &direct->right, &work.right);
    }
    for (int32_t patch = 0; patch < plan->n_patches; patch++)
      add_patch(simd, plan, &work, patch, sweeper->n_snps);
    add_others(simd, plan, &work);
  }
  store_block(plan, &work, sweeper->block);
}
PG_DISPATCH_CALL(direct_task, sum_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_sum_direct(pg_job *job, const pg_grouping *grouping, const pg_direct *direct) {
  direct_plan plan = {.direct = direct};
  if (!plan_patches(job, &plan)) return false;
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, &plan, grouping->n_pops, &(workspace){0});
  return pg_sweep_blocks(job, grouping, direct_task, &plan, scratch.used);
}
