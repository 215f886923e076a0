#include "kernels/product.h"

#include <string.h>

#include "kernels/product_slab.h"
#ifdef PG_HAVE_X86_SIMD
#include <immintrin.h>
#endif

enum { TABLE_FLOATS = 4 * 256 * 8 };

PG_INLINE float value_at(const pg_slab *part, int32_t input, int32_t column) {
  const bool exists = input < part->n_inputs && column < part->n_columns;
  return exists ? (float)part->values[input * part->width + column] : 0;
}

PG_INLINE void carry_columns(const pg_slab *part, int64_t columns, int64_t output_step,
                             int64_t column_step) {
  const float *restrict partial = part->partial;
  double *restrict sums = part->sums;
  for (int64_t output = 0; output < part->n_outputs; output++, sums += part->width) {
#pragma GCC unroll 8
    for (int64_t column = 0; column < columns; column++)
      sums[column] += (double)partial[output * output_step + column * column_step];
  }
}

/* `columns` is a constant, for which the loop unrolls, and mostly all that the slab has. */
PG_INLINE void carry(const pg_slab *part, int64_t columns, int64_t output_step,
                     int64_t column_step) {
  if (part->n_columns == columns) {
    carry_columns(part, columns, output_step, column_step);
  } else {
    carry_columns(part, part->n_columns, output_step, column_step);
  }
}

/* Tabulates the 256 subset sums of each 8 inputs, so that a byte of data costs one vector add. */
#define DEFINE_BYTE_LOOKUP(name, lanes, target)                                                    \
  target static void name(const pg_slab *part) {                                                   \
    typedef float vector __attribute__((vector_size(4 * (lanes)), may_alias));                     \
    vector *restrict tables = (vector *)part->tables, *restrict partial = (vector *)part->partial; \
    const int64_t n_outputs = part->n_outputs;                                                     \
    memset(partial, 0, (size_t)n_outputs * sizeof(vector));                                        \
    for (int32_t first = 0; first < part->n_inputs; first += 32) {                                 \
      for (int32_t bit = 0; bit < 32; bit++) {                                                     \
        vector *table = tables + (ptrdiff_t)(bit / 8) * 256, value = {0};                          \
        if (bit % 8 == 0) table[0] = value;                                                        \
        for (int32_t column = 0; column < (lanes); column++)                                       \
          value[column] = value_at(part, first + bit, column);                                     \
        for (int64_t subset = 0, filled = 1 << (bit % 8); subset < filled; subset++)               \
          table[filled + subset] = table[subset] + value;                                          \
      }                                                                                            \
      const uint32_t *restrict words = part->words + first / 32 * part->stride;                    \
      _Pragma("GCC unroll 2") for (int64_t output = 0; output < n_outputs; output++) {             \
        const uint64_t word = words[output];                                                       \
        partial[output] += (tables[word & 255] + tables[256 + (word >> 8 & 255)]) +                \
                           (tables[512 + (word >> 16 & 255)] + tables[768 + (word >> 24)]);        \
      }                                                                                            \
    }                                                                                              \
    carry(part, lanes, lanes, 1);                                                                  \
  }

DEFINE_BYTE_LOOKUP(lookup_portable, 4, )

#ifdef PG_HAVE_X86_SIMD
DEFINE_BYTE_LOOKUP(lookup_avx2, 8, PG_TARGET_AVX2)

/* AVX-512 holds the 16 subset sums of 4 inputs in one register, and looks up 16 outputs at once.
 * Four vectors of outputs by six columns fill the registers. */
enum { NIBBLE_COLUMNS = 6, NIBBLE_VECTORS = 4, NIBBLE_INPUTS = 256 };

PG_TARGET_AVX512 PG_INLINE void tabulate_nibbles(const pg_slab *part, int32_t first,
                                                 int32_t n_words, int32_t columns) {
  static const __mmask16 subsets_with[4] = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};
  float values[NIBBLE_INPUTS][8];
  const int64_t n_inputs = 32 * (int64_t)n_words;
  for (int64_t input = 0; input < n_inputs; input++) {
    const int64_t row = PG_MIN(first + input, part->n_inputs - 1);
    const __mmask8 exists = (__mmask8)(row == first + input ? (1 << part->n_columns) - 1 : 0);
    const __m512d given = _mm512_maskz_loadu_pd(exists, part->values + row * part->width);
    _mm256_storeu_ps(values[input], _mm512_cvtpd_ps(given));
  }
  __m512 *table = (__m512 *)part->tables;
  for (int64_t input = 0; input < n_inputs; input += 4) {
#pragma GCC unroll 6
    for (int32_t column = 0; column < columns; column++) {
      __m512 sums = _mm512_setzero_ps();
#pragma GCC unroll 4
      for (int32_t bit = 0; bit < 4; bit++)
        sums = _mm512_mask_add_ps(sums, subsets_with[bit], sums,
                                  _mm512_set1_ps(values[input + bit][column]));
      *table++ = sums;
    }
  }
}

PG_TARGET_AVX512 PG_INLINE void add_nibbles(const pg_slab *part, const uint32_t *words,
                                            int32_t n_words, float *partial, int32_t columns) {
  const __m512 *table = (const __m512 *)part->tables;
  __m512 sums[NIBBLE_COLUMNS * NIBBLE_VECTORS] = {0}, one = _mm512_set1_ps(1);
  /* On AMD, additions share a port with the lookups, and multiply-adds have one to themselves. */
  __asm__("" : "+v"(one));
  for (int32_t word = 0; word < n_words; word++, words += part->stride) {
    __m512i nibbles[NIBBLE_VECTORS];
#pragma GCC unroll 4
    for (int64_t vector = 0; vector < NIBBLE_VECTORS; vector++) {
      nibbles[vector] = _mm512_loadu_si512(words + 16 * vector);
      __builtin_prefetch(words + 16 * vector + 128);
    }
    for (int32_t nibble = 0; nibble < 8; nibble++, table += columns) {
#pragma GCC unroll 24
      for (int32_t i = 0; i < columns * NIBBLE_VECTORS; i++) {
        const __m512 found =
            _mm512_permutexvar_ps(nibbles[i % NIBBLE_VECTORS], table[i / NIBBLE_VECTORS]);
        sums[i] = _mm512_fmadd_ps(found, one, sums[i]);
      }
#pragma GCC unroll 4
      for (int32_t vector = 0; vector < NIBBLE_VECTORS; vector++)
        nibbles[vector] = _mm512_srli_epi32(nibbles[vector], 4);
    }
  }
#pragma GCC unroll 24
  for (int32_t i = 0; i < columns * NIBBLE_VECTORS; i++)
    ((__m512 *)partial)[i / NIBBLE_VECTORS * (PG_SLAB_OUTPUTS / 16 + 1) + i % NIBBLE_VECTORS] +=
        sums[i];
}

PG_TARGET_AVX512 PG_INLINE void lookup_nibbles(const pg_slab *part, int32_t columns) {
  const int64_t column_step = PG_SLAB_OUTPUTS + 16; /* off a power of two, for the cache's sake */
  for (int32_t column = 0; column < columns; column++)
    memset(part->partial + column * column_step, 0,
           (size_t)PG_ROUND_UP(part->n_outputs, PG_PRODUCT_PADDING) * sizeof(float));
  for (int32_t first = 0; first < part->n_inputs; first += NIBBLE_INPUTS) {
    const int32_t n_words = PG_CEIL_DIV(PG_MIN(NIBBLE_INPUTS, part->n_inputs - first), 32);
    tabulate_nibbles(part, first, n_words, columns);
    for (int32_t output = 0; output < part->n_outputs; output += 16 * NIBBLE_VECTORS)
      add_nibbles(part, part->words + first / 32 * part->stride + output, n_words,
                  part->partial + output, columns);
  }
  carry(part, columns, 1, column_step);
}

PG_TARGET_AVX512 static void lookup_avx512(const pg_slab *part) {
  if (part->n_columns <= 2) {
    lookup_nibbles(part, 2);
  } else if (part->n_columns <= 4) {
    lookup_nibbles(part, 4);
  } else {
    lookup_nibbles(part, NIBBLE_COLUMNS);
  }
}
#endif

/* Multiplies some of the slab's leading columns, and leaves their number in it. A column of floats
 * costs as much as two digits, and columns of floats come in eights, or in twos with AVX-512. */
static void multiply_slab(pg_simd simd, pg_slab *part) {
#ifdef PG_HAVE_X86_SIMD
  if (simd != PG_SIMD_PORTABLE) {
    const bool is_avx2 = simd == PG_SIMD_AVX2;
    const int32_t at_once = is_avx2 ? 8 : 2;
    part->n_columns = PG_MIN(PG_DIGIT_COLUMNS, part->n_columns);
    if (pg_slab_digits(part) < 2 * PG_ROUND_UP(part->n_columns, at_once)) {
      pg_look_up_digits(simd, part);
    } else {
      part->n_columns = PG_MIN(is_avx2 ? 8 : NIBBLE_COLUMNS, part->n_columns);
      (is_avx2 ? lookup_avx2 : lookup_avx512)(part);
    }
    return;
  }
#endif
  (void)simd;
  part->n_columns = PG_MIN(4, part->n_columns);
  lookup_portable(part);
}

void pg_bit_product(pg_simd simd, const pg_bits *bits, const double *values, int32_t width,
                    double *sums, float *scratch) {
  pg_slab part = {.stride = pg_bits_stride(bits), .width = width};
  part.tables = scratch;
  part.partial = scratch + TABLE_FLOATS;
  for (int32_t output = 0; output < bits->n_outputs; output += PG_SLAB_OUTPUTS) {
    part.n_outputs = PG_MIN(PG_SLAB_OUTPUTS, bits->n_outputs - output);
    for (int32_t input = 0; input < bits->n_inputs; input += PG_SLAB_INPUTS) {
      part.n_inputs = PG_MIN(PG_SLAB_INPUTS, bits->n_inputs - input);
      part.words = bits->words + input / 32 * part.stride + output;
      for (int32_t column = 0; column < width; column += part.n_columns) {
        part.n_columns = width - column;
        part.values = values + input * part.width + column;
        part.sums = sums + output * part.width + column;
        multiply_slab(simd, &part);
      }
    }
  }
}
