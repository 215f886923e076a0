#include "pca/witness.h"

#include "pca/small.h"

enum { BLOCK_SNPS = 256, POINTS_PER_THREAD = 64 };

/* Twice the point's frequency, or 3 where it has no call. */
static inline int32_t code_of(const pg_block *block, int64_t snp, const int32_t *slots) {
  static const int8_t codes[3][3] = {{3, 3, 3}, {0, 2, 2}, {0, 1, 2}};
  const uint64_t *alleles = block->alleles + snp * block->words;
  const uint64_t *called = block->called + snp * block->words;
  return codes[pg_bit(called, slots[0]) + pg_bit(called, slots[1])]
              [pg_bit(alleles, slots[0]) + pg_bit(alleles, slots[1])];
}

static void compare_point(const pg_comparison *self, const pg_block *const blocks[2], int64_t first,
                          int64_t point, double *sums) {
  static const int8_t swaps[2][4] = {{0, 1, 2, 3}, {2, 1, 0, 3}};
  int32_t n_calls = 0, n_differences = 0;
  for (int64_t index = 0, snp = first; index < blocks[0]->n_snps; index++, snp++) {
    const int32_t given = code_of(blocks[0], index, self->slots[0] + 2 * point);
    const int32_t fresh = (int32_t)swaps[self->swapped[snp] != 0][given];
    const int32_t old = code_of(blocks[1], index, self->slots[1] + 2 * point);
    n_calls += fresh != 3;
    n_differences += fresh != old;
    if (fresh == 3 || old == 3) continue;
    const double *loadings = self->loadings + snp * (self->k + 1);
    const double expected =
        loadings[0] + pg_dot(loadings + 1, self->scores + point * self->k, self->k);
    const double residual = old / 2.0 - expected;
    sums[PG_BOTH_CALLS] += 1;
    sums[PG_CROSS] += (fresh / 2.0 - expected) * residual;
    sums[PG_OLD_SQUARES] += residual * residual;
  }
  sums[PG_NEW_CALLS] += n_calls;
  sums[PG_DIFFERENCES] += n_differences;
}

bool pg_compare_points(pg_job *job, const pg_comparison *comparison, double *sums) {
  pg_cursor *cursors[2] = {pg_cursor_open(job, comparison->sources[0], BLOCK_SNPS),
                           pg_cursor_open(job, comparison->sources[1], BLOCK_SNPS)};
  const int32_t n_snps = comparison->sources[0]->n_snps, n_points = comparison->n_points;
  for (int32_t first = 0; first < n_snps && !pg_failed(job); first += BLOCK_SNPS) {
    pg_progress(job, (double)first / n_snps);
    const int32_t length = PG_MIN(BLOCK_SNPS, n_snps - first);
    const pg_block *const blocks[2] = {pg_cursor_read(cursors[0], first, length),
                                       pg_cursor_read(cursors[1], first, length)};
    if (blocks[0] == NULL || blocks[1] == NULL) return false;
    PG_OMP(parallel for num_threads(pg_threads(job, n_points / POINTS_PER_THREAD)))
    for (int64_t point = 0; point < n_points; point++)
      compare_point(comparison, blocks, first, point, sums + point * PG_N_COMPARED);
  }
  return !pg_failed(job);
}
