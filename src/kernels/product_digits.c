/* A byte shuffle looks up 32 or 64 outputs at once in a table of 16 bytes. So the values of a chunk
 * of inputs are written as whole multiples of a power of two, and the 16 subset sums of each 4
 * inputs are cut into digits. A digit has 7 bits, so that two can be added within a byte. */
#include "kernels/product_slab.h"

#ifdef PG_HAVE_X86_SIMD
#include <immintrin.h>
#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 7, MOST_DIGITS = 4, DIGITS_AT_ONCE = 4 };
enum { CHUNK_INPUTS = 512, CHUNK_NIBBLES = CHUNK_INPUTS / 4, BLOCK_OUTPUTS = PG_PRODUCT_PADDING };

/* One digit of one column, for a chunk. */
typedef struct {
  __m128i tables[CHUNK_NIBBLES];
  int32_t column, at_zero; /* `at_zero` is what the tables give an output with no bit set */
  float unit;
} digit;

typedef struct {
  uint8_t nibbles[CHUNK_NIBBLES][BLOCK_OUTPUTS];
  float partial[PG_SLAB_OUTPUTS / BLOCK_OUTPUTS][PG_DIGIT_COLUMNS][BLOCK_OUTPUTS];
  union {
    __m256 real;
    __m256i whole;
    int32_t each[8];
  } values[CHUNK_INPUTS], offsets[CHUNK_NIBBLES];
  digit digits[PG_DIGIT_COLUMNS * MOST_DIGITS];
  int32_t n_digits, n_words;
} digit_room;

_Static_assert(sizeof(digit_room) <= PG_PRODUCT_SCRATCH * sizeof(float), "scratch is too small");

/* Eight columns of a chunk, with zeros past the slab's end. Returns the largest sum of magnitudes
 * among four inputs, as the bits of a float: those put NaN above all. */
PG_TARGET_AVX2 static __m256i load_values(const pg_slab *part, int32_t first, int32_t column,
                                          digit_room *room) {
  const __m256i left = _mm256_set1_epi64x(part->n_columns - column);
  const __m256i low = _mm256_cmpgt_epi64(left, _mm256_setr_epi64x(0, 1, 2, 3));
  const __m256i high = _mm256_cmpgt_epi64(left, _mm256_setr_epi64x(4, 5, 6, 7));
  const int64_t second = part->n_columns - column > 4 ? 4 : 0;
  __m256i largest = _mm256_setzero_si256();
  for (int32_t input = 0; input < 32 * room->n_words; input += 4) {
    __m256 span = _mm256_setzero_ps();
#pragma GCC unroll 4
    for (int32_t at = input; at < input + 4; at++) {
      __m256 value = _mm256_setzero_ps();
      if (first + at < part->n_inputs) {
        const double *given = part->values + (first + at) * part->width + column;
        value = _mm256_set_m128(_mm256_cvtpd_ps(_mm256_maskload_pd(given + second, high)),
                                _mm256_cvtpd_ps(_mm256_maskload_pd(given, low)));
      }
      room->values[at].real = value;
      span += _mm256_andnot_ps(_mm256_set1_ps(-0.0F), value);
    }
    largest = _mm256_max_epu32(largest, _mm256_castps_si256(span));
  }
  return largest;
}

/* Makes whole numbers of the values times `scale`. Each nibble's offset lifts its lowest subset sum
 * to zero. Returns the bits that any value has. */
PG_TARGET_AVX2 static __m256i round_values(digit_room *room, __m256 scale) {
  __m256i used = _mm256_setzero_si256();
  for (int32_t nibble = 0; nibble < 8 * room->n_words; nibble++) {
    __m256i offset = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (int32_t at = 4 * nibble; at < 4 * nibble + 4; at++) {
      const __m256i whole = _mm256_cvttps_epi32(room->values[at].real * scale);
      room->values[at].whole = whole;
      offset = _mm256_sub_epi32(offset, _mm256_min_epi32(whole, _mm256_setzero_si256()));
      used |= whole;
    }
    room->offsets[nibble].whole = offset;
  }
  return used;
}

/* Fills the tables of the `n` digits of one of the eight columns, from the bit `lowest` up. */
PG_TARGET_AVX2 static void tabulate_digits(digit_room *room, int32_t lane, int32_t lowest,
                                           digit *to, int32_t n) {
  const __m256i first = _mm256_setr_epi32(0, -1, 0, -1, 0, -1, 0, -1);
  const __m256i second = _mm256_setr_epi32(0, 0, -1, -1, 0, 0, -1, -1);
  const __m256i fourth = _mm256_setr_epi32(0, 0, 0, 0, -1, -1, -1, -1);
  const __m256i bits = _mm256_set1_epi32((1 << DIGIT_BITS) - 1),
                skipped = _mm256_set1_epi32(lowest);
  for (int64_t nibble = 0; nibble < (int64_t)8 * room->n_words; nibble++) {
    __m256i inputs[4];
#pragma GCC unroll 4
    for (int32_t bit = 0; bit < 4; bit++)
      inputs[bit] = _mm256_set1_epi32(room->values[4 * nibble + bit].each[lane]);
    __m256i without = _mm256_add_epi32(
        _mm256_add_epi32(inputs[0] & first, inputs[1] & second),
        _mm256_add_epi32(inputs[3] & fourth, _mm256_set1_epi32(room->offsets[nibble].each[lane])));
    __m256i with = _mm256_srlv_epi32(_mm256_add_epi32(without, inputs[2]), skipped);
    without = _mm256_srlv_epi32(without, skipped);
    for (digit *each = to; each < to + n; each++) {
      const __m256i sums = _mm256_packus_epi32(without & bits, with & bits);
      each->tables[nibble] =
          _mm_packus_epi16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
      without = _mm256_srli_epi32(without, DIGIT_BITS);
      with = _mm256_srli_epi32(with, DIGIT_BITS);
    }
  }
  for (digit *each = to; each < to + n; each++) {
    __m128i sum = _mm_setzero_si128();
    for (int32_t nibble = 0; nibble < 8 * room->n_words; nibble++)
      sum = _mm_add_epi16(sum, each->tables[nibble] & _mm_set1_epi16(255));
    each->at_zero = _mm_extract_epi16(sum, 0);
  }
}

/* The number of digits of a chunk, or without `tabulate` of its first 64 inputs. Low bits that no
 * value of a column has need none. */
PG_TARGET_AVX2 static int32_t find_digits(const pg_slab *part, int32_t first, digit_room *room,
                                          bool tabulate) {
  enum { BITS = DIGIT_BITS * MOST_DIGITS, NOT_FINITE = 255, LEAST_EXPONENT = 32, BIAS = 127 };
  typedef uint32_t lanes __attribute__((vector_size(32)));
  room->n_words = PG_CEIL_DIV(PG_MIN(tabulate ? CHUNK_INPUTS : 64, part->n_inputs - first), 32);
  room->n_digits = 0;
  for (int32_t column = 0; column < part->n_columns; column += 8) {
    /* The margin is for the rounding of the sums of magnitudes. */
    const lanes largest = (lanes)load_values(part, first, column, room) + 4;
    const lanes exponent =
        (lanes)_mm256_max_epu32((__m256i)(largest >> 23), _mm256_set1_epi32(LEAST_EXPONENT));
    const __m256 scale = (__m256)((2 * BIAS + BITS - 1 - exponent) << 23);
    const lanes used = (lanes)round_values(room, scale);
    for (int32_t lane = 0; lane < PG_MIN(8, part->n_columns - column); lane++) {
      const bool is_finite = exponent[lane] < NOT_FINITE;
      if (used[lane] == 0 && is_finite) continue;
      const int32_t lowest = __builtin_ctz(used[lane] | 1U << (BITS - 1));
      const int32_t n = PG_CEIL_DIV(BITS - lowest, DIGIT_BITS);
      digit *digits = room->digits + room->n_digits;
      room->n_digits += n;
      if (!tabulate) continue;
      tabulate_digits(room, lane, lowest, digits, n);
      for (int32_t place = 0; place < n; place++) {
        digits[place].column = column + lane;
        digits[place].unit =
            is_finite ? (float)(1 << (lowest + place * DIGIT_BITS)) / scale[lane] : NAN;
      }
    }
  }
  return room->n_digits;
}

int32_t pg_slab_digits(const pg_slab *part) {
  return find_digits(part, 0, (digit_room *)part->tables, false);
}

/* Swaps the fields of `bits` bits that are high in `low` with those that are low in `high`. */
#define SWAP_FIELDS(low, high, bits, mask)                                                         \
  do {                                                                                             \
    const words differs = ((low) >> (bits) ^ (high)) & (mask);                                     \
    (low) ^= differs << (bits);                                                                    \
    (high) ^= differs;                                                                             \
  } while (0)

/* Adds a chunk's products for one block of outputs. Byte q of the 32-bit lane l of a vector belongs
 * to its output q * size / 4 + l. Sums of bytes are kept in 16 bits: those of the odd bytes by
 * themselves, and those of the even ones with the odd ones' spilled above them. */
#define DEFINE_ADD_BLOCK(name, target, size, look_up)                                              \
  target static void name(digit_room *room, const uint32_t *from, int64_t stride, float *sums) {   \
    typedef uint16_t halves __attribute__((vector_size(size), may_alias));                         \
    typedef uint32_t words __attribute__((vector_size(size), may_alias, aligned(4)));              \
    typedef int32_t wholes __attribute__((vector_size(size)));                                     \
    typedef float floats __attribute__((vector_size(size), may_alias));                            \
    enum { VECTORS = BLOCK_OUTPUTS / (size), DIGITS = DIGITS_AT_ONCE / VECTORS };                  \
    for (int64_t at = 0; at < (int64_t)room->n_words * VECTORS; at++) {                            \
      const words *given = (const words *)(from + at / VECTORS * stride) + at % VECTORS * 4;       \
      words bytes[4] = {given[0], given[1], given[2], given[3]};                                   \
      _Pragma("GCC unroll 4") for (int64_t line = 0; line < (size) / 16; line++)                   \
          __builtin_prefetch((const uint32_t *)given + BLOCK_OUTPUTS + 16 * line);                 \
      SWAP_FIELDS(bytes[0], bytes[2], 16, 0x0000FFFFU);                                            \
      SWAP_FIELDS(bytes[1], bytes[3], 16, 0x0000FFFFU);                                            \
      SWAP_FIELDS(bytes[0], bytes[1], 8, 0x00FF00FFU);                                             \
      SWAP_FIELDS(bytes[2], bytes[3], 8, 0x00FF00FFU);                                             \
      words *nibbles = (words *)room->nibbles[at / VECTORS * 8] + at % VECTORS;                    \
      _Pragma("GCC unroll 8") for (int64_t nibble = 0; nibble < 8; nibble++) {                     \
        nibbles[nibble * VECTORS] = bytes[nibble / 2] >> (nibble % 2 * 4) & 0x0F0F0F0FU;           \
      }                                                                                            \
    }                                                                                              \
    for (int32_t first = 0; first < room->n_digits; first += DIGITS) {                             \
      const digit *digits = room->digits + first;                                                  \
      halves all[DIGITS_AT_ONCE] = {{0}}, odd[DIGITS_AT_ONCE] = {{0}};                             \
      for (int64_t nibble = 0; nibble < (int64_t)8 * room->n_words; nibble += 2) {                 \
        const halves *found = (const halves *)room->nibbles[nibble];                               \
        _Pragma("GCC unroll 4") for (int32_t i = 0; i < DIGITS_AT_ONCE; i++) {                     \
          const __m128i *tables = digits[i / VECTORS].tables + nibble;                             \
          const halves pair = (halves)look_up(tables[0], found[i % VECTORS]) +                     \
                              (halves)look_up(tables[1], found[VECTORS + i % VECTORS]);            \
          all[i] += pair;                                                                          \
          odd[i] += pair >> 8;                                                                     \
        }                                                                                          \
      }                                                                                            \
      _Pragma("GCC unroll 4") for (int32_t i = 0; i < DIGITS_AT_ONCE; i++) {                       \
        if (first + i / VECTORS >= room->n_digits) break;                                          \
        const digit *each = digits + i / VECTORS;                                                  \
        const words even = (words)(all[i] - (odd[i] << 8)), rest = (words)odd[i];                  \
        const words totals[4] = {even & 0xFFFF, rest & 0xFFFF, even >> 16, rest >> 16};            \
        floats *to = (floats *)sums + ((int64_t)each->column * VECTORS + i % VECTORS) * 4;         \
        _Pragma("GCC unroll 4") for (int32_t q = 0; q < 4; q++) to[q] +=                           \
            __builtin_convertvector((wholes)totals[q] - each->at_zero, floats) * each->unit;       \
      }                                                                                            \
    }                                                                                              \
  }

#define LOOK_UP_AVX2(table, at)                                                                    \
  _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), (__m256i)(at))
#define LOOK_UP_AVX512(table, at) _mm512_shuffle_epi8(_mm512_broadcast_i32x4(table), (__m512i)(at))
DEFINE_ADD_BLOCK(add_block_avx2, PG_TARGET_AVX2, 32, LOOK_UP_AVX2)
DEFINE_ADD_BLOCK(add_block_avx512, PG_TARGET_AVX512, 64, LOOK_UP_AVX512)

/* Adds a block's sums, which are by column, to the slab's, which are by output. */
PG_TARGET_AVX2 static void carry_block(const pg_slab *part, int64_t first,
                                       float partial[PG_DIGIT_COLUMNS][BLOCK_OUTPUTS]) {
  const int64_t height = PG_MIN(BLOCK_OUTPUTS, part->n_outputs - first), width = part->width;
  for (int64_t column = 0; column < part->n_columns; column += 2) {
    double *sums = part->sums + first * width + column;
    const float *left = partial[column], *right = partial[column + 1];
    int64_t output = 0;
    for (; output + 4 <= height && column + 1 < part->n_columns; output += 4) {
      const __m256d a = _mm256_cvtps_pd(_mm_load_ps(left + output));
      const __m256d b = _mm256_cvtps_pd(_mm_load_ps(right + output));
      double *row = sums + output * width;
      _mm256_storeu2_m128d(row + 2 * width, row,
                           _mm256_loadu2_m128d(row + 2 * width, row) + _mm256_unpacklo_pd(a, b));
      row += width;
      _mm256_storeu2_m128d(row + 2 * width, row,
                           _mm256_loadu2_m128d(row + 2 * width, row) + _mm256_unpackhi_pd(a, b));
    }
    for (; output < height; output++) {
      sums[output * width] += (double)left[output];
      if (column + 1 < part->n_columns) sums[output * width + 1] += (double)right[output];
    }
  }
}

void pg_look_up_digits(pg_simd simd, const pg_slab *part) {
  digit_room *room = (digit_room *)part->tables;
  for (int32_t first = 0; first < part->n_inputs; first += CHUNK_INPUTS) {
    find_digits(part, first, room, true);
    for (int32_t output = 0; output < part->n_outputs; output += BLOCK_OUTPUTS) {
      float(*partial)[BLOCK_OUTPUTS] = room->partial[output / BLOCK_OUTPUTS];
      if (first == 0) memset(partial, 0, (size_t)part->n_columns * sizeof *partial);
      (simd == PG_SIMD_AVX2 ? add_block_avx2 : add_block_avx512)(
          room, part->words + first / 32 * part->stride + output, part->stride, *partial);
      if (first + CHUNK_INPUTS >= part->n_inputs) carry_block(part, output, partial);
    }
  }
}
#endif
