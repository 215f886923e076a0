#include "kinship/people.h"

#include "base/random.h"
#include "io/bit_tile.h"
#include "kernels/count.h"

enum { MOST_DIVERSITY = (1 << PG_DIVERSITY_BITS) - 1 };

/* One thread's cursor, and the sums over the steps that it has loaded. */
struct pg_people_reader {
  pg_cursor *cursor;
  pg_person *people;
  int64_t total_diversity, squared_diversity;
};
typedef struct pg_people_reader reader;

PG_INLINE double snp_diversity(pg_simd simd, const pg_block *block, int64_t snp) {
  const uint64_t first_slots = 0x5555555555555555U;
  const uint64_t *alleles = block->alleles + snp * block->words;
  const uint64_t *called = block->called + snp * block->words;
  uint64_t n_people = 0, n_carriers = 0, n_heterozygotes = 0;
  PG_OMP(simd reduction(+ : n_people, n_carriers, n_heterozygotes))
  for (int32_t word = 0; word < block->words; word++) {
    const uint64_t bits = alleles[word], calls = called[word];
    n_people += pg_count_bits(simd, (calls | calls >> 1) & first_slots);
    n_carriers += pg_count_bits(simd, (bits | bits >> 1) & first_slots);
    n_heterozygotes += pg_count_bits(simd, (bits ^ bits >> 1) & calls & calls >> 1 & first_slots);
  }
  const double n = (double)n_people, halves = (double)n_heterozygotes / 2;
  const double sum = (double)n_carriers - halves;
  return n < 2 ? 0 : (2 * sum * (n - sum) - halves) / (n * (n - 1));
}

PG_INLINE void load_diversity(pg_simd simd, const pg_block *block, reader *sums,
                              uint64_t planes[PG_DIVERSITY_BITS][PG_LANES]) {
  double owed = 0;
  for (int32_t snp = 0; snp < block->n_snps; snp++) {
    owed += PG_DIVERSITY_UNITS * snp_diversity(simd, block, snp);
    const int64_t units = PG_MIN((int64_t)(owed + 0.5), MOST_DIVERSITY);
    owed -= (double)units;
    sums->total_diversity += units;
    sums->squared_diversity += units * units;
    for (int32_t bit = 0; bit < PG_DIVERSITY_BITS; bit++)
      planes[bit][snp / 64] |= ((uint64_t)units >> bit & 1U) << snp % 64;
  }
}

/* One word of slots at each SNP of a block becomes the block's SNPs for each of those slots. */
PG_INLINE void by_slot(const pg_block *block, const uint64_t *word, pg_lanes slots[64]) {
  if (block->n_snps < PG_PEOPLE_STEP) memset(slots, 0, 64 * sizeof *slots);
  for (int64_t snp = 0; snp < block->n_snps; snp++)
    slots[snp % 64][snp / 64] = word[snp * block->words];
  pg_transpose_tile(slots, 1);
}

PG_INLINE int64_t diversity_at(pg_simd simd, uint64_t diversity[PG_DIVERSITY_BITS][PG_LANES],
                               int32_t lane, uint64_t snps) {
  return (int64_t)(pg_count_bits(simd, snps & diversity[0][lane]) +
                   2 * pg_count_bits(simd, snps & diversity[1][lane]) +
                   4 * pg_count_bits(simd, snps & diversity[2][lane]));
}

PG_INLINE void load_step_body(pg_simd simd, const pg_people *self, const pg_block *block,
                              int64_t first_word, uint64_t key, reader *sums) {
  uint64_t diversity[PG_DIVERSITY_BITS][PG_LANES] = {{0}};
  load_diversity(simd, block, sums, diversity);
  for (int64_t bit = 0; bit < PG_DIVERSITY_BITS; bit++)
    memcpy(self->diversity + bit * self->words + first_word, diversity[bit], sizeof(pg_lanes));
  pg_lanes alleles[64], called[64];
  for (int64_t person = 0; person < self->n_people; person++) {
    const int64_t slot = 2 * person % 64;
    if (slot == 0) {
      by_slot(block, block->alleles + person / 32, alleles);
      by_slot(block, block->called + person / 32, called);
    }
    uint64_t *planes = pg_planes_of(self, person) + first_word;
    pg_person sum = {0};
    for (int32_t lane = 0; lane < PG_LANES; lane++) {
      const uint64_t calls = called[slot][lane] | called[slot + 1][lane];
      const uint64_t diploid = called[slot][lane] & called[slot + 1][lane];
      const uint64_t carrier = alleles[slot][lane] | alleles[slot + 1][lane];
      const uint64_t heterozygous = (alleles[slot][lane] ^ alleles[slot + 1][lane]) & diploid;
      planes[PG_PLANE_HOMOZYGOUS * self->words + lane] = calls & ~heterozygous;
      planes[PG_PLANE_CARRIER * self->words + lane] = carrier;
      planes[PG_PLANE_CALLED * self->words + lane] = calls;
      sum.calls += (int64_t)pg_count_bits(simd, calls);
      sum.heterozygotes += (int64_t)pg_count_bits(simd, heterozygous);
      sum.diversity += diversity_at(simd, diversity, lane, calls);
      sum.diploid_diversity += diversity_at(simd, diversity, lane, diploid);
      sum.digest += pg_scramble(key + (uint64_t)lane + 3 * calls + 5 * carrier + 9 * heterozygous);
    }
    pg_add_person(&sums->people[person], &sum);
  }
}

PG_DISPATCH_CALL(load_step, load_step_body(simd, self, block, first_word, key, sums),
                 (self, block, first_word, key, sums), const pg_people *self, const pg_block *block,
                 int64_t first_word, uint64_t key, reader *sums)

void pg_add_person(pg_person *sum, const pg_person *part) {
  sum->calls += part->calls;
  sum->diversity += part->diversity;
  sum->heterozygotes += part->heterozygotes;
  sum->diploid_diversity += part->diploid_diversity;
  sum->digest += part->digest;
}

pg_people *pg_people_open(pg_job *job, const pg_source *source, int32_t capacity) {
  pg_people *self = PG_NEW(job, pg_people, 1);
  if (self == NULL) return NULL;
  const int64_t steps = PG_CEIL_DIV((int64_t)capacity, PG_PEOPLE_STEP), words = steps * PG_LANES;
  const int32_t n = source->n_slots / 2;
  *self = (pg_people){.n_people = n,
                      .planes = PG_NEW(job, uint64_t, words * n * PG_PERSON_PLANES),
                      .diversity = PG_NEW(job, uint64_t, words * PG_DIVERSITY_BITS),
                      .people = PG_NEW(job, pg_person, n),
                      .readers = PG_NEW(job, reader, pg_threads(job, steps))};
  for (int32_t thread = 0; thread < pg_threads(job, steps) && !pg_failed(job); thread++) {
    self->readers[thread].cursor = pg_cursor_open(job, source, PG_PEOPLE_STEP);
    self->readers[thread].people = PG_NEW(job, pg_person, n);
  }
  return pg_failed(job) ? NULL : self;
}

bool pg_people_load(pg_job *job, pg_people *people, int32_t first, int32_t n_snps) {
  const int32_t steps = (int32_t)PG_CEIL_DIV((int64_t)n_snps, PG_PEOPLE_STEP);
  const int32_t threads = pg_threads(job, steps);
  people->words = steps * PG_LANES;
  PG_OMP(parallel for schedule(static) num_threads(threads))
  for (int32_t step = 0; step < steps; step++) {
    reader *own = &people->readers[pg_thread_id()];
    const int32_t start = step * PG_PEOPLE_STEP;
    const pg_block *block =
        pg_cursor_read(own->cursor, first + start, PG_MIN(PG_PEOPLE_STEP, n_snps - start));
    const uint64_t key = pg_scramble((uint64_t)first + (uint64_t)start);
    if (block != NULL) load_step(job->simd, people, block, (int64_t)step * PG_LANES, key, own);
  }
  const size_t bytes = (size_t)people->n_people * sizeof(pg_person);
  memset(people->people, 0, bytes);
  people->n_snps = n_snps;
  people->total_diversity = people->squared_diversity = 0;
  for (reader *own = people->readers; own < people->readers + threads; own++) {
    for (int32_t person = 0; person < people->n_people; person++)
      pg_add_person(&people->people[person], &own->people[person]);
    people->total_diversity += own->total_diversity;
    people->squared_diversity += own->squared_diversity;
    memset(own->people, 0, bytes);
    own->total_diversity = own->squared_diversity = 0;
  }
  people->per_snp = 1 / (double)PG_MAX(n_snps, 1);
  people->per_diversity = 1 / (double)PG_MAX(people->total_diversity, 1);
  return !pg_failed(job);
}
