/* The kernels against plain loops, for processors on which R is not at hand. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/decode.h"
#include "kernels/gram.h"
#include "kernels/transpose.h"
#include "kinship/mismatch.h"

/* On both sides of the edges of words, tiles and strips. */
static const int32_t SIZES[] = {1, 2, 31, 33, 64, 65, 130, 513};
enum { N_SIZES = sizeof SIZES / sizeof *SIZES };

static uint64_t draw(void) {
  static uint64_t state = 88172645463325252U;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

/* Small whole numbers, whose sums are exact in single precision. */
static double *draw_values(pg_job *job, int64_t n) {
  double *values = PG_NEW(job, double, n);
  for (int64_t i = 0; i < n; i++)
    values[i] = (double)(draw() % 201) - 100;
  return values;
}

static bool check_transpose_and_product(pg_job *job, int32_t n_inputs, int32_t n_outputs) {
  const int32_t step = PG_CEIL_DIV(n_outputs, 32), width = 1 + (int32_t)(draw() % 20);
  uint32_t *from = PG_NEW(job, uint32_t, n_inputs * step);
  const double *values = draw_values(job, n_inputs * width);
  double *expected = PG_NEW(job, double, (int64_t)n_outputs *width);
  for (int32_t input = 0; input < n_inputs; input++) {
    for (int32_t output = 0; output < n_outputs; output++) {
      if (draw() % 2) continue;
      from[input * step + output / 32] |= 1U << output % 32;
      for (int32_t column = 0; column < width; column++)
        expected[output * width + column] += values[input * width + column];
    }
  }
  const pg_bits bits = {PG_NEW(job, uint32_t, pg_bits_words(n_inputs, n_outputs)), n_inputs,
                        n_outputs};
  pg_bit_transpose(job->simd, from, step, 1, &bits);
  bool same = true;
  for (int32_t input = 0; input < n_inputs; input++) {
    const uint32_t *words = bits.words + input / 32 * pg_bits_stride(&bits);
    for (int32_t output = 0; output < n_outputs; output++)
      same &= (words[output] >> input % 32 & 1) ==
              (from[input * step + output / 32] >> output % 32 & 1);
  }
  double *sums = PG_NEW(job, double, pg_bits_stride(&bits) * width);
  pg_bit_product(job->simd, &bits, values, width, sums, PG_NEW(job, float, PG_PRODUCT_SCRATCH));
  for (int32_t i = 0; i < n_outputs * width; i++)
    same &= sums[i] == expected[i];
  return same;
}

static bool check_counts(pg_job *job, int32_t n_words, int32_t n_segments) {
  pg_tile_word *words = PG_NEW(job, pg_tile_word, n_words);
  pg_segment *segments = PG_NEW(job, pg_segment, n_segments);
  for (pg_tile_word *word = words; word < words + n_words; word++) {
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      word->called[snp] = snp == 0 ? 0 : draw();
      word->alleles[snp] = draw() & word->called[snp];
    }
  }
  for (int32_t i = 0; i < n_segments; i++)
    segments[i] = (pg_segment){(int32_t)(draw() % (uint64_t)n_words), draw()};
  pg_tile_counts counts;
  pg_count_alleles(job->simd, words, segments, segments + n_segments, &counts);
  bool same = true;
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    double alleles = 0, calls = 0;
    for (const pg_segment *segment = segments; segment < segments + n_segments; segment++) {
      for (int32_t bit = 0; bit < 64; bit++) {
        if (!pg_bit(&segment->bits, bit)) continue;
        alleles += pg_bit(&words[segment->word].alleles[snp], bit);
        calls += pg_bit(&words[segment->word].called[snp], bit);
      }
    }
    same &= (pg_at_least(job->simd, counts.count, 16) >> snp & 1) == (calls >= 16);
    same &= counts.count[snp] == calls && counts.frequency[snp] == alleles / fmax(calls, 1);
  }
  return same;
}

/* Two people's planes, in which some words are full, so that sums of bytes reach their limit. */
static bool check_popcounts(pg_job *job, int32_t n_eights, int32_t sparseness) {
  const int32_t words = 8 * n_eights, n_words = PG_PERSON_PLANES * words;
  uint64_t *one = PG_NEW(job, uint64_t, 2 * n_words), *other = one + n_words;
  uint8_t *diversity = PG_NEW(job, uint8_t, 8 * words);
  for (int32_t i = 0; i < 2 * n_words; i++)
    one[i] = draw() % (uint64_t)sparseness == 0 ? UINT64_MAX : draw();
  int64_t *counts = PG_NEW(job, int64_t, words);
  pg_add_counts(job->simd, one, words, other[0], counts);
  const int32_t carriers = PG_PLANE_CARRIER * words * 64, calls = PG_PLANE_CALLED * words * 64;
  pg_pair_counts expected = {0};
  bool same = true;
  for (int32_t snp = 0; snp < 64 * words; snp++) {
    if (snp % 8 == 0) diversity[snp / 8] = (uint8_t)(draw() % (PG_DIVERSITY_UNITS + 1));
    const bool homozygous = pg_bit(one, snp) && pg_bit(other, snp);
    const bool called = pg_bit(one, calls + snp) && pg_bit(other, calls + snp);
    expected.snps += called;
    expected.diversity += called * diversity[snp / 8];
    expected.homozygous += homozygous;
    expected.opposite += homozygous && pg_bit(one, carriers + snp) != pg_bit(other, carriers + snp);
    counts[snp / 64] -= pg_bit(one, snp) && pg_bit(other, snp % 64);
    if (snp % 64 == 63) same &= counts[snp / 64] == 0;
  }
  const pg_pair_counts found =
      pg_count_pair(job->simd, one, other, diversity, words, PG_COUNT_CALLS | PG_COUNT_HOMOZYGOUS);
  return same && memcmp(&found, &expected, sizeof found) == 0;
}

static bool check_gram(pg_job *job, int32_t n_pops, int32_t n_snps) {
  const int32_t width = PG_ROUND_UP(n_pops, PG_STRIP), used = PG_MIN(n_snps, PG_TILE);
  const double *rows = draw_values(job, width * PG_TILE);
  pg_strip *strips = PG_NEW(job, pg_strip, width / PG_STRIP);
  double *gram = PG_NEW(job, double, (int64_t)width *width);
  pg_fill_strips(job->simd, rows, width / PG_STRIP, strips);
  pg_add_products(job->simd, strips, n_pops, strips, n_pops, used, gram, width);
  bool same = true;
  for (int32_t i = 0; i < n_pops; i++) {
    for (int32_t j = 0; j <= i; j++) {
      double sum = 0;
      for (int32_t snp = 0; snp < used; snp++)
        sum += rows[i * PG_TILE + snp] * rows[j * PG_TILE + snp];
      same &= gram[i * width + j] == sum;
    }
  }
  return same;
}

/* Writes a sample's count of 0, 1 or 2, or 3 for missing, as the format specifies. */
static void encode(const pg_store *store, uint8_t *record, int32_t sample, uint32_t count) {
  const int32_t byte = sample / 4, shift = 2 * (sample % 4);
  if (store->codec == PG_CODEC_DIGITS) {
    record[sample] = (uint8_t) "0129"[count];
  } else if (store->codec == PG_CODEC_BED) {
    record[byte] |= (uint8_t)((const int32_t[]){3, 2, 0, 1}[count] << shift);
  } else if (store->codec == PG_CODEC_PACKED) {
    record[byte] |= (uint8_t)(count << (6 - shift));
  } else if (count != 3) {
    record[byte] |= (uint8_t)((const int32_t[]){0, 1, 3}[count] << shift);
    if (store->codec == PG_CODEC_PLANES) record[store->stride / 2 + byte] |= (uint8_t)(3 << shift);
  }
}

static bool decodes(pg_job *job, pg_codec codec, bool shuffled, int32_t n_samples, int32_t n_snps) {
  int32_t *slots = PG_NEW(job, int32_t, 2 * n_samples), *records = PG_NEW(job, int32_t, n_snps);
  for (int32_t i = 0; i < n_samples; i++) {
    slots[2 * i] = 2 * (shuffled ? (int32_t)(draw() % (uint64_t)n_samples) : i);
    slots[2 * i + 1] = slots[2 * i] + 1;
  }
  pg_store store = {.codec = codec, .n_slots = 2 * n_samples, .n_records = n_snps, .slots = slots};
  store.stride = codec == PG_CODEC_TGENO ? PG_CEIL_DIV(n_snps, 4) : pg_record_bytes(&store);
  store.size = store.stride * (codec == PG_CODEC_TGENO ? n_samples : n_snps);
  uint8_t *bytes = PG_NEW(job, uint8_t, store.size);
  uint8_t *counts = PG_NEW(job, uint8_t, n_samples * n_snps);
  store.bytes = bytes;
  for (int32_t snp = 0; snp < n_snps; snp++) {
    records[snp] = snp;
    for (int32_t sample = 0; sample < n_samples; sample++) {
      const uint8_t count = (uint8_t)(draw() % (codec == PG_CODEC_ALLELES ? 3 : 4));
      counts[snp * n_samples + sample] = count;
      if (codec == PG_CODEC_TGENO) {
        encode(&(pg_store){.codec = PG_CODEC_PACKED}, bytes + sample * store.stride, snp, count);
      } else {
        encode(&store, bytes + snp * store.stride, sample, count);
      }
    }
  }
  const pg_source source = {1, store.n_slots, n_snps, &store, records, {0}, NULL};
  pg_cursor *cursor = pg_source_check(job, &source) ? pg_cursor_open(job, &source, n_snps) : NULL;
  const pg_chunk *block = cursor == NULL ? NULL : pg_cursor_read(cursor, 0, n_snps);
  bool same = block != NULL;
  for (int32_t snp = 0; same && snp < n_snps; snp++) {
    const uint64_t *alleles = block->alleles + snp * block->words;
    const uint64_t *called = block->called + snp * block->words;
    for (int32_t slot = 0; slot < store.n_slots; slot += 2) {
      const uint8_t count = counts[snp * n_samples + slots[slot] / 2];
      same &= pg_bit(alleles, slot) + pg_bit(alleles, slot + 1) == count % 3 &&
              pg_bit(called, slot) + pg_bit(called, slot + 1) == (count == 3 ? 0 : 2);
    }
  }
  return same;
}

static bool check_decoding(pg_job *job, int32_t n_samples, int32_t n_snps) {
  bool same = true;
  for (pg_codec codec = 0; codec < PG_CODEC_COUNT; codec++)
    same &= decodes(job, codec, false, n_samples, n_snps) &&
            decodes(job, codec, true, n_samples, n_snps);
  return same;
}

static const struct {
  const char *name;
  bool (*passes)(pg_job *job, int32_t rows, int32_t columns);
} CHECKS[] = {{"transposes and products", check_transpose_and_product},
              {"counts", check_counts},
              {"popcounts", check_popcounts},
              {"outer products", check_gram},
              {"decoding", check_decoding}};

int main(void) {
  int32_t passed = 0, failed = 0;
  for (pg_simd simd = PG_SIMD_PORTABLE; simd <= pg_simd_available(); simd++) {
    for (size_t check = 0; check < sizeof CHECKS / sizeof *CHECKS; check++) {
      for (int32_t shape = 0; shape < N_SIZES * N_SIZES; shape++) {
        const int32_t rows = SIZES[shape / N_SIZES], columns = SIZES[shape % N_SIZES];
        pg_job job = {.threads = 1, .simd = simd};
        if (CHECKS[check].passes(&job, rows, columns)) {
          passed++;
        } else {
          failed++;
          printf("Wrong %s at %d by %d. %s\n", CHECKS[check].name, rows, columns, job.message);
        }
        pg_job_end(&job);
      }
    }
  }
  printf("%d passed, %d failed\n", passed, failed);
  return failed > 0;
}
