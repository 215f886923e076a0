#include "pca/witness.h"

#include "pca/small.h"

enum { BLOCK_SNPS = 64 };

/* Negative where the point has no call. */
static double frequency_of(const pg_block *block, int64_t snp, const int32_t *slots) {
  const uint64_t *alleles = block->alleles + snp * block->words,
                 *called = block->called + snp * block->words;
  const int32_t calls = pg_bit(called, slots[0]) + pg_bit(called, slots[1]);
  return calls == 0
             ? -1
             : (pg_bit(alleles, slots[0]) + pg_bit(alleles, slots[1])) * (calls == 2 ? 0.5 : 1);
}

static void compare_snp(const pg_comparison *self, const pg_block *const blocks[2], int64_t index,
                        int64_t snp, double *sums) {
  const double *loadings = self->loadings + snp * (self->k + 1);
  for (int64_t point = 0; point < self->n_points; point++, sums += PG_N_COMPARED) {
    double fresh = frequency_of(blocks[0], index, self->slots[0] + 2 * point);
    const double old = frequency_of(blocks[1], index, self->slots[1] + 2 * point);
    if (fresh >= 0 && self->swapped[snp]) fresh = 1 - fresh;
    sums[PG_NEW_CALLS] += fresh >= 0;
    sums[PG_DIFFERENCES] += fresh != old;
    if (fresh < 0 || old < 0) continue;
    const double expected =
        loadings[0] + pg_dot(loadings + 1, self->scores + point * self->k, self->k);
    sums[PG_BOTH_CALLS] += 1;
    sums[PG_CROSS] += (fresh - expected) * (old - expected);
    sums[PG_OLD_SQUARES] += (old - expected) * (old - expected);
  }
}

bool pg_compare_points(pg_job *job, const pg_comparison *comparison, double *sums) {
  pg_cursor *cursors[2] = {pg_cursor_open(job, comparison->sources[0], BLOCK_SNPS),
                           pg_cursor_open(job, comparison->sources[1], BLOCK_SNPS)};
  const int32_t n_snps = comparison->sources[0]->n_snps;
  for (int32_t first = 0; first < n_snps && !pg_failed(job); first += BLOCK_SNPS) {
    pg_progress(job, (double)first / n_snps);
    const int32_t length = PG_MIN(BLOCK_SNPS, n_snps - first);
    const pg_block *const blocks[2] = {pg_cursor_read(cursors[0], first, length),
                                       pg_cursor_read(cursors[1], first, length)};
    for (int32_t index = 0; index < length && blocks[0] != NULL && blocks[1] != NULL; index++)
      compare_snp(comparison, blocks, index, first + index, sums);
  }
  return !pg_failed(job);
}
