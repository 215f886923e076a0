/* Centre a SNP on the o anchors that have it. With c for the fitted frequencies, y for the new one,
 * v for sampling variances and q = c^2 - v, the sum of F3(j; x, i) over the anchors j is
 * o y c_i + sum(q_j), plus v_i if i is an anchor. So every sum is a product of a term of the new
 * population with one of the fit, and no pair of fitted populations is visited for each SNP. */
#include "f2pca/projection.h"

#include "kernels/gram.h"

/* Rows of a tile, their transpose, and for a side of the fit the sums of its products. */
typedef struct {
  int32_t n, width;
  pg_tile_row *rows;
  pg_strip *strips;
  double *sums;
} factor;

typedef struct {
  int32_t n_new;
  pg_f2_tile tile;
  pg_tile_row *squares;  /* q, by population */
  pg_tile_row *weighed;  /* six sets of sums by PC */
  pg_tile_row anchor_sq; /* the sum of q over the anchors */
  factor centred, seen, noise, overlaps;
  factor deviation, offset, weight; /* of the new populations: for the first two, and the rest */
  double (*own)[PG_NEW_SUMS];       /* by new population */
} workspace;

static factor take_factor(pg_scratch *scratch, int32_t n, pg_tile_row *rows, int64_t n_sums) {
  factor part = {.n = n, .width = PG_ROUND_UP(n, PG_STRIP), .rows = rows};
  part.strips = PG_TAKE(scratch, pg_strip, part.width / PG_STRIP);
  part.sums = PG_TAKE(scratch, double, (part.width * n_sums));
  return part;
}

static factor take_with_rows(pg_scratch *scratch, int32_t n, int64_t n_sums) {
  pg_tile_row *rows = PG_TAKE(scratch, pg_tile_row, PG_ROUND_UP((int64_t)n, PG_STRIP));
  return take_factor(scratch, n, rows, n_sums);
}

static void lay_out(pg_scratch *scratch, const pg_grouping *grouping, const pg_f2_axes *axes,
                    workspace *work) {
  const int32_t n_pops = grouping->n_pops, n_new = grouping->second->n_pops;
  const int64_t n_sums = PG_ROUND_UP((int64_t)n_new, PG_STRIP);
  work->n_new = n_new;
  pg_take_f2_tile(scratch, PG_ROUND_UP((int64_t)n_pops, PG_STRIP), &work->tile);
  work->squares = PG_TAKE(scratch, pg_tile_row, n_pops);
  work->weighed = PG_TAKE(scratch, pg_tile_row, 6 * (int64_t)axes->n_pcs);
  work->centred = take_factor(scratch, n_pops, work->tile.centred, n_sums);
  work->seen = take_factor(scratch, n_pops, work->tile.seen, 0);
  work->seen.sums = work->centred.sums;
  work->noise = take_factor(scratch, axes->n_anchors, work->tile.noise, n_sums);
  work->overlaps = take_with_rows(scratch, axes->n_pcs * axes->n_pcs + 1, n_sums);
  work->deviation = take_with_rows(scratch, n_new, 0);
  work->offset = take_with_rows(scratch, n_new, 0);
  work->weight = take_with_rows(scratch, n_new, 0);
  work->own = pg_take(scratch, n_new, sizeof *work->own);
}

/* Fills `squares`, `anchor_sq`, and the last of the overlaps: F2 over all pairs of anchors. */
PG_INLINE void find_squares(const pg_f2_axes *axes, workspace *work) {
  const pg_f2_tile *tile = &work->tile;
  pg_tile_row squares = {0}, noise = {0};
  for (int32_t pop = 0; pop < work->centred.n; pop++) {
    const double is_anchor = pop < axes->n_anchors, *c = tile->centred[pop], *v = tile->noise[pop];
    double *restrict q = work->squares[pop];
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      q[snp] = c[snp] * c[snp] - v[snp];
      squares[snp] += is_anchor * q[snp];
      noise[snp] += is_anchor * v[snp];
    }
  }
  memcpy(work->anchor_sq, squares, sizeof squares);
  double *restrict spread = work->overlaps.rows[work->overlaps.n - 1];
  for (int32_t snp = 0; snp < PG_TILE; snp++)
    spread[snp] = 2 * (tile->n_anchors[snp] * squares[snp] + noise[snp]);
}

/* -F2(i, j) / 2 is c_i c_j - (q_i + q_j) / 2. Without gaps the weights sum to zero, so that only
 * the first term counts. */
PG_INLINE void find_overlaps(const pg_f2_projection *projection, const workspace *work) {
  const pg_f2_axes *axes = &projection->axes;
  const int64_t k = axes->n_pcs;
  const bool has_gaps = projection->n_shared != NULL;
  pg_tile_row *inputs[] = {work->tile.centred, work->squares, work->tile.seen};
  pg_tile_row *all = work->weighed, *anchors = has_gaps ? all + 3 * k : all;
  for (int64_t input = 0; input < (has_gaps ? 3 : 1); input++) {
    pg_weigh_rows(inputs[input], work->centred.n, axes->weights, axes->n_pcs, all + input * k);
    if (!has_gaps) continue;
    pg_weigh_rows(inputs[input], axes->n_anchors, projection->anchor_weights, axes->n_pcs,
                  anchors + input * k);
  }
  for (int64_t j = 0; j < k; j++) {
    for (int64_t i = 0; i < k; i++) {
      double *restrict overlap = work->overlaps.rows[j * k + i];
      PG_OMP(simd)
      for (int32_t snp = 0; snp < PG_TILE; snp++)
        overlap[snp] = all[i][snp] * anchors[j][snp];
      if (!has_gaps) continue;
      PG_OMP(simd)
      for (int32_t snp = 0; snp < PG_TILE; snp++) {
        overlap[snp] -= (all[k + i][snp] * anchors[2 * k + j][snp] +
                         all[2 * k + i][snp] * anchors[k + j][snp]) /
                        2;
      }
    }
  }
}

/* Calls that are in both a new and a fitted population give them common noise. */
PG_INLINE void remove_common_noise(const pg_f2_projection *projection, const workspace *work,
                                   int64_t pop, int32_t at) {
  const int32_t fitted = projection->in_fit_pops[at];
  const double share = projection->in_fit_shares[at];
  const double is_anchor = fitted < projection->axes.n_anchors;
  const double *weight = work->weight.rows[pop], *noise = work->tile.noise[fitted];
  double *restrict offset = work->offset.rows[pop];
  double in_f3 = 0, in_f2 = 0;
  PG_OMP(simd reduction(+ : in_f3, in_f2))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double common = share * weight[snp] * noise[snp];
    offset[snp] += is_anchor * common;
    in_f3 += work->tile.n_anchors[snp] * common;
    in_f2 += is_anchor * common;
  }
  work->centred.sums[pop * work->centred.width + fitted] -= in_f3;
  work->own[pop][PG_NEW_DISTANCES] += 2 * in_f2;
}

/* Returns the SNPs that count for the new population. */
PG_INLINE uint64_t read_new(pg_simd simd, const pg_f2_projection *projection,
                            const pg_sweeper *sweeper, const double *swapped, const workspace *work,
                            int32_t pop) {
  const pg_f2_tile *tile = &work->tile;
  const double corrected = projection->axes.corrected;
  pg_tile_counts counts;
  pg_count_pop(simd, sweeper, pop, &counts);
  double *restrict weight = work->weight.rows[pop], *restrict offset = work->offset.rows[pop];
  double *restrict deviation = work->deviation.rows[pop];
  pg_tile_row variances;
  pg_sampling_variances(&counts, variances);
  pg_add_own_diversity(tile, counts.count, variances, work->own[pop] + PG_NEW_OWN);
  double distance = 0, alone = 0;
  PG_OMP(simd reduction(+ : distance, alone))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double p = counts.frequency[snp], n = counts.count[snp], full = tile->weight[snp];
    const double y = p + swapped[snp] * (1 - 2 * p) - tile->centre[snp];
    weight[snp] = n > 0 ? full : 0;
    const double on_anchors = weight[snp] * tile->n_anchors[snp];
    deviation[snp] = on_anchors * y;
    offset[snp] = weight[snp] * work->anchor_sq[snp];
    distance += on_anchors * (y * y - corrected * variances[snp]) + offset[snp];
    alone += (n < 2 ? corrected : 0) * on_anchors * tile->diversity[snp];
  }
  const uint64_t used = pg_at_least(simd, weight, 1); /* no weight is between 0 and 1 */
  work->own[pop][PG_NEW_DISTANCES] += distance;
  work->own[pop][PG_NEW_ALONE] += alone;
  work->own[pop][PG_NEW_SNPS] += (double)pg_count_bits(simd, used);
  return used;
}

PG_INLINE void count_shared(pg_simd simd, const workspace *work, uint64_t used,
                            int32_t *restrict n_shared) {
  const uint64_t *seen = work->tile.seen_bits;
  const int32_t n_anchors = work->noise.n;
  for (int32_t pop = 0; pop < work->centred.n; pop++, n_shared += n_anchors) {
    const uint64_t both = used & seen[pop];
    if (both == 0) continue;
    PG_OMP(simd)
    for (int32_t anchor = 0; anchor < n_anchors; anchor++)
      n_shared[anchor] += (int32_t)pg_count_bits(simd, both & seen[anchor]);
  }
}

static void transpose(pg_simd simd, const factor *part) {
  pg_fill_strips(simd, part->rows[0], part->width / PG_STRIP, part->strips);
}

static void multiply(pg_simd simd, const factor *new, const factor *fitted, int32_t n_snps) {
  transpose(simd, fitted);
  pg_add_products(simd, new->strips, new->n, fitted->strips, fitted->n, n_snps, fitted->sums,
                  fitted->width);
}

/* Moves the sums to the block's results, which have `stride` values for each new population. */
static void move_sums(const factor *fitted, int64_t n_new, double *to, int64_t stride) {
  for (int64_t pop = 0; pop < n_new; pop++)
    memcpy(to + pop * stride, fitted->sums + pop * fitted->width, sizeof *to * (size_t)fitted->n);
  memset(fitted->sums, 0, sizeof *to * (size_t)(n_new * fitted->width));
}

static void store_block(const pg_f2_projection *projection, const workspace *work, int64_t first) {
  const int64_t n_pops = work->centred.n, n_anchors = work->noise.n;
  const int64_t n_overlaps = pg_n_overlaps(projection->axes.n_pcs);
  double *overlaps = projection->overlaps + first * n_overlaps;
  for (int64_t pop = 0; pop < work->n_new; pop++) {
    for (int64_t anchor = 0; anchor < n_anchors; anchor++)
      work->centred.sums[pop * work->centred.width + anchor] +=
          work->noise.sums[pop * work->noise.width + anchor];
  }
  move_sums(&work->centred, work->n_new, projection->f3 + first * n_pops, n_pops);
  move_sums(&work->noise, work->n_new, projection->noise + first * n_anchors, n_anchors);
  move_sums(&work->overlaps, work->n_new, overlaps, n_overlaps);
  for (int64_t pop = 0; pop < work->n_new; pop++)
    memcpy(overlaps + pop * n_overlaps + work->overlaps.n, work->own[pop], sizeof *work->own);
  memset(work->own, 0, sizeof *work->own * (size_t)work->n_new);
}

PG_INLINE void sum_block(pg_simd simd, const pg_f2_projection *projection, pg_sweeper *sweeper) {
  workspace work;
  lay_out(&(pg_scratch){.start = sweeper->scratch}, sweeper->grouping, &projection->axes, &work);
  const int64_t first = (int64_t)sweeper->block * work.n_new, n_pops = work.centred.n;
  const int64_t n_pairs = n_pops * work.noise.n;
  int32_t *n_shared = projection->n_shared == NULL ? NULL : projection->n_shared + first * n_pairs;
  if (n_shared != NULL) memset(n_shared, 0, sizeof *n_shared * (size_t)(work.n_new * n_pairs));
  while (pg_next_tile(sweeper) && pg_next_tile(sweeper->second)) {
    pg_read_f2_tile(simd, &projection->axes, sweeper, &work.tile);
    find_squares(&projection->axes, &work);
    find_overlaps(projection, &work);
    pg_tile_row swapped = {0};
    for (int32_t snp = 0; snp < sweeper->n_snps; snp++)
      swapped[snp] = projection->swapped[sweeper->first + snp];
    for (int32_t pop = 0; pop < work.n_new; pop++) {
      const uint64_t used = read_new(simd, projection, sweeper->second, swapped, &work, pop);
      if (n_shared != NULL) count_shared(simd, &work, used, n_shared + pop * n_pairs);
      for (int32_t at = projection->in_fit_starts[pop]; at < projection->in_fit_starts[pop + 1];
           at++)
        remove_common_noise(projection, &work, pop, at);
    }
    transpose(simd, &work.deviation);
    multiply(simd, &work.deviation, &work.centred, sweeper->n_snps);
    transpose(simd, &work.weight);
    multiply(simd, &work.weight, &work.noise, sweeper->n_snps);
    multiply(simd, &work.weight, &work.overlaps, sweeper->n_snps);
    if (n_shared == NULL) continue;
    transpose(simd, &work.offset);
    multiply(simd, &work.offset, &work.seen, sweeper->n_snps);
  }
  store_block(projection, &work, first);
}
PG_DISPATCH_CALL(projection_task, sum_block(simd, context, sweeper), (context, sweeper),
                 const void *context, pg_sweeper *sweeper)

bool pg_sum_projection(pg_job *job, const pg_grouping *grouping,
                       const pg_f2_projection *projection) {
  pg_scratch scratch = {.only_measures = true};
  lay_out(&scratch, grouping, &projection->axes, &(workspace){0});
  return pg_sweep_blocks(job, grouping, projection_task, projection, scratch.used);
}
