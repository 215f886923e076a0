#include "aspca/prune.h"

#include "base/simd.h"

/* Interrupts are heard between rounds. In one, a thread works through about this many words. */
enum { BLOCK_SNPS = 2048, ROUND_WORDS = 1 << 22 };

typedef struct {
  const pg_pruning *pruning;
  const uint64_t *paired; /* the first slot of each pair */
  int32_t *keep;
  int32_t n_claimed; /* chromosomes that some walk has taken */
} plan;

/* One thread's place, kept from round to round. SNPs are numbered as in the source. */
typedef struct {
  _Alignas(64) pg_cursor *cursor;
  const pg_chunk *block;
  int32_t begin, end;             /* of its chromosome */
  int32_t block_first, block_end; /* the block holds the window before its new SNPs too */
  int32_t snp, n_compared;        /* the SNP to decide, and how far back it has looked */
  int64_t n_decided, words_left;
} walk;

/* The sum over rows of the products of their counts in two planes. */
PG_INLINE int64_t product(uint64_t a, uint64_t b, uint64_t paired) {
  const int64_t straight = __builtin_popcountll(a & b);
  return paired == 0 ? straight
                     : straight + __builtin_popcountll(a & ((b & paired) << 1 | (b >> 1 & paired)));
}

PG_INLINE bool are_linked(const plan *self, const pg_chunk *block, int64_t first, int64_t second) {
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

/* Decides SNPs to the end of the block or of the round. */
PG_INLINE void prune_block_body(const plan *self, walk *at) {
  int32_t *keep = self->keep + at->block_first;
  for (; at->snp < at->block_end; at->snp++, at->n_decided++, at->n_compared = 0) {
    const int32_t snp = at->snp - at->block_first, reach = PG_MIN(snp, self->pruning->window);
    const int64_t cost = at->block->words + 1;
    const int32_t last = (int32_t)PG_MIN(reach, at->n_compared + at->words_left / cost + 1);
    bool linked = false;
    int32_t back = at->n_compared;
    while (back < last && !linked) {
      back++;
      linked = keep[snp - back] && are_linked(self, at->block, snp - back, snp);
    }
    at->words_left = PG_MAX(0, at->words_left - (back - at->n_compared) * cost);
    at->n_compared = back;
    if (!linked && back < reach) return;
    keep[snp] = !linked;
  }
}

PG_DISPATCH(prune_block, (self, at), const plan *self, walk *at)

/* False once every chromosome is taken. */
static bool claim_chromosome(plan *self, walk *at) {
  int32_t chromosome = 0;
  PG_OMP(critical(pg_prune)) {
    chromosome = self->n_claimed;
    self->n_claimed += chromosome < self->pruning->n_chromosomes;
  }
  if (chromosome == self->pruning->n_chromosomes) return false;
  at->begin = at->snp = at->block_end = chromosome == 0 ? 0 : self->pruning->ends[chromosome - 1];
  at->end = self->pruning->ends[chromosome];
  return true;
}

static void walk_one_round(pg_simd simd, plan *self, walk *at) {
  for (at->words_left = ROUND_WORDS; at->words_left > 0;) {
    while (at->snp == at->end) {
      if (!claim_chromosome(self, at)) return;
    }
    if (at->snp == at->block_end) {
      at->block_first = PG_MAX(at->begin, at->snp - self->pruning->window);
      at->block_end = at->snp + PG_MIN(BLOCK_SNPS, at->end - at->snp);
      at->block = pg_cursor_read(at->cursor, at->block_first, at->block_end - at->block_first);
      if (at->block == NULL) return;
      at->words_left = PG_MAX(0, at->words_left - (int64_t)at->block->n_snps * at->block->words);
    }
    prune_block(simd, self, at);
  }
}

bool pg_prune(pg_job *job, const pg_source *source, const pg_rows *rows, const pg_pruning *pruning,
              int32_t *keep) {
  const int32_t threads = pg_threads(job, pruning->n_chromosomes);
  uint64_t *paired = PG_NEW(job, uint64_t, PG_CEIL_DIV(source->n_slots, 64));
  walk *walks = PG_NEW(job, walk, threads);
  for (int32_t i = 0; i < threads && walks != NULL; i++)
    walks[i].cursor = pg_cursor_open(job, source, BLOCK_SNPS + pruning->window);
  if (pg_failed(job) || paired == NULL || walks == NULL) return false;
  for (int32_t pair = 0; pair < rows->n_pairs; pair++)
    paired[pair / 32] |= (uint64_t)1 << (pair % 32 * 2);
  plan self = {.pruning = pruning, .paired = paired};
  self.keep = keep;
  for (int64_t done = 0; done < source->n_snps && !pg_failed(job);) {
    pg_progress(job, (double)done / source->n_snps);
    done = 0;
    PG_OMP(parallel for schedule(static) reduction(+ : done) num_threads(threads))
    for (int32_t i = 0; i < threads; i++) {
      walk_one_round(job->simd, &self, &walks[i]);
      done += walks[i].n_decided;
    }
  }
  return !pg_failed(job);
}
