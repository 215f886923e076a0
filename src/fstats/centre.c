#include "fstats/centre.h"

#include <string.h>

enum { MAX_ANCHORS = 16, LANES = 8 };

/* u is `own` times the sum of its products with the other anchors, less `others` times the sum of
 * their products with each other. */
typedef struct {
  pg_tile_row own, others;
} shares;

typedef struct {
  pg_tile_row seen[MAX_ANCHORS], sum, products; /* `products` are less their pilot */
  pg_tile_row known, diversity;
  shares shares[2]; /* of any other population, and of an anchor */
  double pilot_products;
} anchor_sums;

PG_INLINE double own_share(double n_others) {
  return PG_MIN(PG_MAX(n_others, 0), 1) / PG_MAX(n_others, 2);
}

PG_INLINE double others_share(double n_others) {
  return (n_others < 2 ? 0 : 1) / PG_MAX(n_others * (n_others - 1), 1);
}

/* The pilot's sum of a population's products with the anchors that have each SNP. */
PG_INLINE void expect_products(const double *pilot, int32_t n_anchors, const anchor_sums *anchors,
                               double *restrict expected) {
  for (int32_t first = 0; first < PG_TILE; first += 4 * LANES) {
    double sums[4 * LANES] = {0};
    for (int32_t anchor = 0; anchor < n_anchors; anchor++) {
#pragma GCC unroll 32
      for (int32_t snp = 0; snp < 4 * LANES; snp++)
        sums[snp] += pilot[anchor] * anchors->seen[anchor][first + snp];
    }
    memcpy(expected + first, sums, sizeof sums);
  }
}

static inline double pilot_total(const double *pilot, int32_t n_anchors) {
  double total = 0;
  for (int32_t anchor = 0; anchor < n_anchors; anchor++)
    total += pilot[anchor];
  return total;
}

PG_INLINE void sum_anchors(const pg_centred_tile *tile, int32_t n_anchors, const double *pilots,
                           anchor_sums *restrict anchors) {
  pg_tile_row n = {0};
  for (int64_t anchor = 0; anchor < n_anchors; anchor++) {
    const double *c = tile->centred + anchor * PG_TILE, *draws = tile->draws + anchor * PG_TILE;
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      anchors->seen[anchor][snp] = PG_MIN(draws[snp], 1);
      n[snp] += anchors->seen[anchor][snp];
      anchors->products[snp] += c[snp] * anchors->sum[snp];
      anchors->sum[snp] += c[snp];
    }
  }
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    anchors->shares[0].own[snp] = own_share(n[snp]);
    anchors->shares[0].others[snp] = others_share(n[snp]);
    anchors->shares[1].own[snp] = own_share(n[snp] - 1);
    anchors->shares[1].others[snp] = others_share(n[snp] - 1);
    anchors->known[snp] = n[snp] < 2 ? 0 : 1;
    anchors->diversity[snp] =
        anchors->known[snp] / 4 - 2 * others_share(n[snp]) * anchors->products[snp];
  }
  for (int64_t anchor = 0; pilots != NULL && anchor < n_anchors; anchor++) {
    pg_tile_row expected;
    expect_products(pilots + anchor * n_anchors, n_anchors, anchors, expected);
    anchors->pilot_products += pilot_total(pilots + anchor * n_anchors, n_anchors) / 2;
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++)
      anchors->products[snp] -= anchors->seen[anchor][snp] * expected[snp] / 2;
  }
}

/* Adds the SNPs with at least `fewest` draws to a set's sums, and returns their number. */
PG_INLINE double add_level(const anchor_sums *anchors, const double *draws, double fewest,
                           double *level) {
  double n_snps = 0, known = 0, diversity = 0;
  PG_OMP(simd reduction(+ : n_snps, known, diversity))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double counts = draws[snp] < fewest ? 0 : 1;
    n_snps += counts;
    known += counts * anchors->known[snp];
    diversity += counts * anchors->diversity[snp];
  }
  level[PG_LEVEL_SNPS] += n_snps;
  level[PG_LEVEL_KNOWN] += known;
  level[PG_LEVEL_DIVERSITY] += diversity;
  return n_snps;
}

PG_INLINE void centre_pop(const pg_centred_tile *tile, const anchor_sums *anchors,
                          int32_t n_anchors, const double *pilot, int64_t pop) {
  const double is_anchor = pop < n_anchors, n_others = n_anchors - is_anchor;
  const double fewest = tile->min_counts[pop], with_all = pilot_total(pilot, n_anchors);
  const double footing = own_share(n_others) * with_all -
                         others_share(n_others) * (anchors->pilot_products - is_anchor * with_all);
  const shares *share = &anchors->shares[pop < n_anchors];
  const double *c = tile->centred + pop * PG_TILE, *draws = tile->draws + pop * PG_TILE;
  double *restrict squares = tile->squares + pop * PG_TILE, own = 0, total = 0;
  pg_tile_row expected;
  expect_products(pilot, n_anchors, anchors, expected);
  PG_OMP(simd reduction(+ : own, total))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double products = c[snp] * (anchors->sum[snp] - is_anchor * c[snp]) - expected[snp];
    const double u = footing + share->own[snp] * products -
                     share->others[snp] * (anchors->products[snp] - is_anchor * products);
    own += (draws[snp] < fewest ? 0 : 1) * (squares[snp] - 2 * u);
    squares[snp] = 2 * PG_MIN(draws[snp], 1) * u;
    total += squares[snp];
  }
  tile->own[pop].sum += own;
  tile->totals[pop] += total;
}

PG_INLINE void subtract_mean(const pg_centred_tile *tile, const anchor_sums *anchors,
                             int32_t n_anchors, int64_t pop) {
  const double fewest = tile->min_counts[pop], share = 1.0 / n_anchors;
  const double *squares = tile->squares + pop * PG_TILE, *draws = tile->draws + pop * PG_TILE;
  double *restrict c = tile->centred + pop * PG_TILE, own = 0;
  PG_OMP(simd reduction(+ : own))
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const double mean = share * anchors->sum[snp];
    own += (draws[snp] < fewest ? 0 : 1) * (squares[snp] + mean * (mean - 2 * c[snp]));
    c[snp] -= PG_MIN(draws[snp], 1) * mean;
  }
  tile->own[pop].sum += own;
}

PG_INLINE void centre_tile_body(const pg_centring *centring, const pg_sweeper *sweeper,
                                const pg_centred_tile *tile) {
  const int64_t n_pops = sweeper->grouping->n_pops, block = sweeper->block;
  const int32_t n_anchors = PG_MIN(centring->n_anchors, MAX_ANCHORS);
  const double *pilots =
      centring->pilot == NULL ? NULL : centring->pilot + block * n_pops * n_anchors;
  double *levels = centring->levels + block * pg_n_levels(n_pops);
  anchor_sums anchors = {0};
  sum_anchors(tile, n_anchors, pilots, &anchors);
  for (int64_t pop = 0; pop < n_pops; pop++) {
    const double *draws = tile->draws + pop * PG_TILE;
    if (pilots == NULL) {
      subtract_mean(tile, &anchors, n_anchors, pop);
    } else {
      centre_pop(tile, &anchors, n_anchors, pilots + pop * n_anchors, pop);
    }
    add_level(&anchors, draws, 1, levels + PG_LEVEL_SUMS * pop);
    tile->own[pop].n_snps +=
        add_level(&anchors, draws, tile->min_counts[pop], levels + PG_LEVEL_SUMS * (n_pops + pop));
  }
  double *all = levels + 2 * n_pops * PG_LEVEL_SUMS;
  add_level(&anchors, tile->draws, 0, all);
  all[PG_LEVEL_SNPS] -= PG_TILE - sweeper->n_snps;
}
PG_DISPATCH(centre_tile, (centring, sweeper, tile), const pg_centring *centring,
            const pg_sweeper *sweeper, const pg_centred_tile *tile)

void pg_centre_tile(pg_simd simd, const pg_centring *centring, const pg_sweeper *sweeper,
                    const pg_centred_tile *tile) {
  centre_tile(simd, centring, sweeper, tile);
}
