#include "ancestry/phase_test.h"

/* The SNPs [first, end) of a stretch, where a sample's haplotypes keep their ancestries. */
typedef struct {
  int32_t stretch, sample, first, end, ranks[2];
} segment;

typedef struct walk walk;
struct walk {
  const pg_phase_test *test;
  void (*visit)(const walk *self, segment here);
  const pg_chunk *block; /* of the current stretch */
  double *counts;
  const pg_phase_sums *sums;
  double *differences; /* in the current stretch: by pair, and then by SNP */
};

/* A sample's two alleles, or 0 unless both are called; bit 2 says that they are. */
static inline uint32_t alleles_of(const pg_chunk *block, int32_t sample, int64_t snp) {
  const int64_t word = snp * block->words + sample / 32;
  const int32_t shift = 2 * (sample % 32);
  const uint32_t alleles = block->alleles[word] >> shift & 3;
  return (block->called[word] >> shift & 3) == 3 ? 4 | alleles : 0;
}

static void count_genotypes(const walk *self, segment here) {
  const int32_t a = here.ranks[0], b = here.ranks[1];
  const int64_t kind = a == b ? a : PG_PHASE_ANCESTRIES + a + b - 1;
  const int64_t offset = self->test->haplotypes.sites.offsets[here.stretch];
  for (int32_t snp = here.first; snp < here.end; snp++) {
    const uint32_t alleles = alleles_of(self->block, here.sample, snp);
    const int64_t genotype = (alleles & 1) + (alleles >> 1 & 1);
    self->counts[3 * (PG_PHASE_KINDS * (offset + snp) + kind) + genotype] += alleles >> 2;
  }
}

static void add_agreement(const walk *self, segment here) {
  static const double observed[8] = {[5] = 1, [6] = -1}, seen[8] = {[4] = 1, 1, 1, 1};
  const int32_t a = here.ranks[0], b = here.ranks[1];
  if (a == b) return;
  const pg_phase_sums *sums = self->sums;
  const int64_t offset = self->test->haplotypes.sites.offsets[here.stretch];
  const double sign = a < b ? 1 : -1, *differences = self->differences + a + b - 1;
  double agreement = 0, information = 0, squares = 0;
  for (int64_t snp = here.first; snp < here.end; snp++) {
    const uint32_t alleles = alleles_of(self->block, here.sample, snp);
    const double predicted = sign * differences[PG_PHASE_PAIRS * snp] * seen[alleles];
    const double cell = predicted * observed[alleles];
    agreement += cell;
    information += predicted * predicted;
    squares += cell * cell;
    sums->snp_agreement[offset + snp] += cell;
    sums->snp_information[offset + snp] += predicted * predicted;
    sums->snp_squares[offset + snp] += cell * cell;
  }
  const int64_t n_samples = self->test->samples->n_slots / 2;
  sums->agreement[sums->groups[here.stretch] * n_samples + here.sample] += agreement;
  sums->information[sums->groups[here.stretch] * n_samples + here.sample] += information;
  sums->squares[here.sample] += squares;
}

static void predict_differences(const walk *self, const pg_chunk *block) {
  const int32_t n_slots = self->sums->references->n_slots;
  for (int64_t snp = 0; snp < block->n_snps; snp++) {
    const uint64_t *alleles = block->alleles + snp * block->words;
    const uint64_t *called = block->called + snp * block->words;
    double of_alleles[PG_PHASE_PAIRS] = {0}, of_missing[PG_PHASE_PAIRS] = {0};
    int32_t n_alleles = 0, n_missing = 0;
    for (int32_t word = 0; word < block->words; word++) {
      const double *weights = self->sums->weights + (int64_t)word * 64 * PG_PHASE_PAIRS;
      const uint64_t slots = UINT64_MAX >> PG_MAX(0, 64 * (word + 1) - n_slots);
      for (uint64_t bits = alleles[word]; bits != 0; bits &= bits - 1, n_alleles++) {
#pragma GCC unroll 3
        for (int32_t pair = 0; pair < PG_PHASE_PAIRS; pair++)
          of_alleles[pair] += weights[PG_PHASE_PAIRS * __builtin_ctzll(bits) + pair];
      }
      for (uint64_t bits = slots & ~called[word]; bits != 0; bits &= bits - 1, n_missing++) {
        for (int32_t pair = 0; pair < PG_PHASE_PAIRS; pair++)
          of_missing[pair] += weights[PG_PHASE_PAIRS * __builtin_ctzll(bits) + pair];
      }
    }
    /* The weights sum to zero, so centring equals giving missing alleles the mean. */
    const double mean = (double)n_alleles / PG_MAX(1, n_slots - n_missing);
    for (int32_t pair = 0; pair < PG_PHASE_PAIRS; pair++)
      self->differences[PG_PHASE_PAIRS * snp + pair] = of_alleles[pair] + mean * of_missing[pair];
  }
}

static int32_t rank_of(const pg_phase_test *test, int32_t tract) {
  const pg_tracts *tracts = &test->haplotypes.tracts;
  const int32_t ancestry = tracts->ancestry[tract];
  const int32_t rank =
      ancestry >= 1 && ancestry <= tracts->n_ancestries ? test->ranks[ancestry - 1] : -1;
  return rank < PG_PHASE_ANCESTRIES ? rank : -1;
}

static void walk_sample(const walk *self, int32_t stretch, int32_t sample) {
  const pg_haplotype_calls *calls = &self->test->haplotypes;
  const pg_tracts *tracts = &calls->tracts;
  const int32_t *positions = calls->sites.positions + calls->sites.offsets[stretch];
  const int32_t n_snps = self->block->n_snps;
  int32_t tract[2], stop[2];
  for (int32_t side = 0; side < 2; side++) {
    const int32_t homolog = pg_homolog_of(calls, 2 * sample + side, stretch);
    if (homolog == 0) return;
    stop[side] = tracts->offsets[homolog];
    tract[side] =
        pg_first_at_least(tracts->end, tracts->offsets[homolog - 1], stop[side], *positions);
  }
  segment here = {.stretch = stretch, .sample = sample};
  while (here.end < n_snps && tract[0] < stop[0] && tract[1] < stop[1]) {
    const int32_t start = PG_MAX(tracts->start[tract[0]], tracts->start[tract[1]]);
    const int64_t end = PG_MIN(tracts->end[tract[0]], tracts->end[tract[1]]);
    here.first = pg_first_at_least(positions, here.end, n_snps, start);
    here.end = pg_first_at_least(positions, here.first, n_snps, end + 1);
    for (int32_t side = 0; side < 2; side++) {
      here.ranks[side] = rank_of(self->test, tract[side]);
      tract[side] += tracts->end[tract[side]] == end;
    }
    if (here.ranks[0] >= 0 && here.ranks[1] >= 0) self->visit(self, here);
  }
}

static bool walk_stretches(pg_job *job, walk self) {
  const pg_sites *sites = &self.test->haplotypes.sites;
  int32_t longest = 0;
  for (int32_t i = 0; i < sites->n_stretches; i++)
    longest = PG_MAX(longest, sites->offsets[i + 1] - sites->offsets[i]);
  pg_cursor *samples = pg_cursor_open(job, self.test->samples, longest);
  pg_cursor *references = self.sums ? pg_cursor_open(job, self.sums->references, longest) : NULL;
  self.differences = PG_NEW(job, double, (int64_t)PG_PHASE_PAIRS *longest);
  for (int32_t i = 0; i < sites->n_stretches && !pg_failed(job); i++) {
    const int32_t first = sites->offsets[i], n_snps = sites->offsets[i + 1] - first;
    const pg_chunk *whole = references ? pg_cursor_read(references, first, n_snps) : NULL;
    if (whole != NULL) predict_differences(&self, whole);
    self.block = pg_cursor_read(samples, first, n_snps);
    for (int32_t sample = 0; self.block && sample < self.test->samples->n_slots / 2; sample++)
      walk_sample(&self, i, sample);
    pg_progress(job, (double)first / sites->n_snps);
  }
  return !pg_failed(job);
}

bool pg_phase_counts(pg_job *job, const pg_phase_test *test, double *counts) {
  return walk_stretches(job, (walk){.test = test, .visit = count_genotypes, .counts = counts});
}

bool pg_phase_agreement(pg_job *job, const pg_phase_test *test, const pg_phase_sums *sums) {
  return walk_stretches(job, (walk){.test = test, .visit = add_agreement, .sums = sums});
}
