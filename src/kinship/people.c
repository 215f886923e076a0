#include "kinship/people.h"

#include "base/random.h"
#include "io/bit_tile.h"
#include "kinship/mismatch.h"

/* Where a word keeps its lowest byte. */
enum { BYTE_SWAP = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 : 0 };

/* One thread's cursor, and the sums over the steps that it has loaded. */
struct pg_people_reader {
  pg_cursor *cursor;
  pg_person *people;
  int64_t total_diversity, squared_diversity;
};
typedef struct pg_people_reader reader;

PG_INLINE double snp_diversity(pg_simd simd, const pg_chunk *block, int64_t snp) {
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

/* Fills in the block's SNPs in `order` of diversity, and the `diversity` of each byte. */
PG_INLINE void sort_snps(pg_simd simd, const pg_chunk *block, reader *sums, uint16_t *order,
                         uint8_t *diversity) {
  double units[PG_PEOPLE_STEP], owed = 0;
  uint16_t starts[PG_DIVERSITY_UNITS + 2] = {0};
  for (int32_t snp = 0; snp < block->n_snps; snp++) {
    units[snp] = PG_DIVERSITY_UNITS * snp_diversity(simd, block, snp);
    starts[(int32_t)units[snp] + 1]++;
  }
  for (int32_t unit = 0; unit < PG_DIVERSITY_UNITS; unit++)
    starts[unit + 1] += starts[unit];
  for (uint16_t snp = 0; snp < block->n_snps; snp++)
    order[starts[(int32_t)units[snp]]++] = snp;
  for (int32_t first = 0; first < block->n_snps; first += 8) {
    const int32_t n = PG_MIN(8, block->n_snps - first);
    for (int32_t at = first; at < first + n; at++)
      owed += units[order[at]];
    const int64_t mean = PG_MIN((int64_t)PG_MAX(owed / n + 0.5, 0), PG_DIVERSITY_UNITS);
    owed -= (double)(n * mean);
    sums->total_diversity += n * mean;
    sums->squared_diversity += n * mean * mean;
    diversity[first / 8 ^ BYTE_SWAP] = (uint8_t)mean;
  }
}

/* One word of slots at each SNP of a block becomes the block's SNPs for each of those slots. */
PG_INLINE void by_slot(const pg_chunk *block, const uint16_t *order, const uint64_t *word,
                       pg_lanes slots[64]) {
  if (block->n_snps < PG_PEOPLE_STEP) memset(slots, 0, 64 * sizeof *slots);
  for (int64_t snp = 0; snp < block->n_snps; snp++)
    slots[snp % 64][snp / 64] = word[order[snp] * (int64_t)block->words];
  pg_transpose_tile(slots, 1);
}

/* The number and diversity of some SNPs of a step, given as the planes of a homozygote. */
PG_INLINE pg_pair_counts weigh_snps(pg_simd simd, const uint64_t *snps, const uint8_t *diversity) {
  return pg_count_pair(simd, snps, snps, diversity, PG_LANES, PG_COUNT_CALLS);
}

PG_INLINE void load_step_body(pg_simd simd, const pg_people *self, const pg_chunk *block,
                              int64_t first_word, uint64_t key, reader *sums) {
  uint8_t *diversity = self->diversity + 8 * first_word;
  uint16_t order[PG_PEOPLE_STEP];
  sort_snps(simd, block, sums, order, diversity);
  pg_lanes alleles[64], called[64];
  uint64_t calls[PG_PERSON_PLANES * PG_LANES] = {0}, diploid[PG_PERSON_PLANES * PG_LANES] = {0};
  for (int64_t person = 0; person < self->n_people; person++) {
    const int64_t slot = 2 * person % 64;
    if (slot == 0) {
      by_slot(block, order, block->alleles + person / 32, alleles);
      by_slot(block, order, block->called + person / 32, called);
    }
    uint64_t *planes = pg_planes_of(self, person) + first_word;
    pg_person sum = {0};
    for (int32_t lane = 0; lane < PG_LANES; lane++) {
      const uint64_t any = calls[lane] = called[slot][lane] | called[slot + 1][lane];
      const uint64_t both = diploid[lane] = called[slot][lane] & called[slot + 1][lane];
      const uint64_t carrier = alleles[slot][lane] | alleles[slot + 1][lane];
      const uint64_t heterozygous = (alleles[slot][lane] ^ alleles[slot + 1][lane]) & both;
      planes[PG_PLANE_HOMOZYGOUS * self->words + lane] = any & ~heterozygous;
      planes[PG_PLANE_CARRIER * self->words + lane] = carrier;
      planes[PG_PLANE_CALLED * self->words + lane] = any;
      sum.heterozygotes += (int64_t)pg_count_bits(simd, heterozygous);
      sum.digest += pg_scramble(key + (uint64_t)lane + 3 * any + 5 * carrier + 9 * heterozygous);
    }
    const pg_pair_counts own = weigh_snps(simd, calls, diversity);
    sum.calls = own.snps;
    sum.diversity = own.diversity;
    sum.diploid_diversity = weigh_snps(simd, diploid, diversity).diversity;
    pg_add_person(&sums->people[person], &sum);
  }
}

PG_DISPATCH_CALL(load_step, load_step_body(simd, self, block, first_word, key, sums),
                 (self, block, first_word, key, sums), const pg_people *self, const pg_chunk *block,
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
                      .diversity = PG_NEW(job, uint8_t, 8 * words),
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
    const pg_chunk *block =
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
