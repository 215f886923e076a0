#include "pca/prune.h"

#include "base/simd.h"

enum { BLOCK_SNPS = 2048 };

typedef struct {
  const pg_pruning *pruning;
  const uint64_t *paired; /* the first slot of each pair */
  int32_t *keep;
} plan;

/* The sum over rows of the products of their counts in two planes. */
PG_INLINE int64_t product(uint64_t a, uint64_t b, uint64_t paired) {
  const int64_t straight = __builtin_popcountll(a & b);
  return paired == 0 ? straight
                     : straight + __builtin_popcountll(a & ((b & paired) << 1 | (b >> 1 & paired)));
}

PG_INLINE bool are_linked(const plan *self, const pg_block *block, int64_t first, int64_t second) {
  const uint64_t *a = block->alleles + first * block->words,
                 *b = block->alleles + second * block->words;
  const uint64_t *a_called = block->called + first * block->words,
                 *b_called = block->called + second * block->words;
  int64_t n = 0, sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
  for (int32_t word = 0; word < block->words; word++) {
    const uint64_t shared = a_called[word] & b_called[word], paired = self->paired[word];
    const uint64_t x = a[word] & shared, y = b[word] & shared;
    n += product(shared, shared, paired);
    sum_a += product(x, shared, paired);
    sum_b += product(y, shared, paired);
    aa += product(x, x, paired);
    bb += product(y, y, paired);
    ab += product(x, y, paired);
  }
  const double covariance = (double)(n * ab - sum_a * sum_b);
  return covariance * covariance > self->pruning->max_r2 * (double)(n * aa - sum_a * sum_a) *
                                       (double)(n * bb - sum_b * sum_b);
}

/* The block begins at SNP `first`; SNPs before `start` are decided already. */
PG_INLINE void prune_block_body(const plan *self, const pg_block *block, int32_t first,
                                int32_t start) {
  int32_t *keep = self->keep + first;
  for (int32_t snp = start - first; snp < block->n_snps; snp++) {
    bool linked = false;
    for (int32_t other = snp - 1; other >= PG_MAX(0, snp - self->pruning->window) && !linked;
         other--)
      linked = keep[other] && are_linked(self, block, other, snp);
    keep[snp] = !linked;
  }
}

PG_DISPATCH(prune_block, (self, block, first, start), const plan *self, const pg_block *block,
            int32_t first, int32_t start)

bool pg_prune(pg_job *job, const pg_source *source, const pg_rows *rows, const pg_pruning *pruning,
              int32_t *keep) {
  const int32_t threads = pg_threads(job, pruning->n_chromosomes);
  uint64_t *paired = PG_NEW(job, uint64_t, PG_CEIL_DIV(source->n_slots, 64));
  pg_cursor **cursors = PG_NEW(job, pg_cursor *, threads);
  for (int32_t i = 0; i < threads && cursors != NULL; i++)
    cursors[i] = pg_cursor_open(job, source, BLOCK_SNPS + pruning->window);
  if (pg_failed(job) || paired == NULL || cursors == NULL) return false;
  for (int32_t pair = 0; pair < rows->n_pairs; pair++)
    paired[pair / 32] |= (uint64_t)1 << (pair % 32 * 2);
  plan self = {.pruning = pruning, .paired = paired};
  self.keep = keep;
  /* Each round advances every chromosome by one block. */
  int64_t done = 0;
  for (int32_t offset = 0; done < source->n_snps && !pg_failed(job); offset += BLOCK_SNPS) {
    pg_progress(job, (double)done / source->n_snps);
    PG_OMP(parallel for schedule(dynamic) reduction(+ : done) num_threads(threads))
    for (int32_t chromosome = 0; chromosome < pruning->n_chromosomes; chromosome++) {
      const int32_t begin = chromosome == 0 ? 0 : pruning->ends[chromosome - 1];
      const int32_t n_new = PG_MIN(BLOCK_SNPS, pruning->ends[chromosome] - begin - offset);
      if (n_new <= 0) continue;
      const int32_t start = begin + offset, first = PG_MAX(begin, start - pruning->window);
      const pg_block *block = pg_cursor_read(cursors[pg_thread_id()], first, start + n_new - first);
      if (block != NULL) prune_block(job->simd, &self, block, first, start);
      done += n_new;
    }
  }
  return !pg_failed(job);
}
