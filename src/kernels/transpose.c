#include "kernels/transpose.h"

#include <string.h>

#include "base/simd.h"

/* This many 32 x 32 squares are transposed side by side, one in each vector lane. The wider tiles
 * of io/bit_tile.h are up to three times slower here, where rows are short and 32 bits wide. */
enum { SQUARES = 8 };

PG_INLINE void swap_quadrants(uint32_t squares[32][SQUARES], int32_t size, uint32_t low_bits) {
#pragma GCC unroll 16
  for (int32_t pair = 0; pair < 16; pair++) {
    const int32_t row = pair / size * 2 * size + pair % size;
    PG_OMP(simd)
    for (int32_t square = 0; square < SQUARES; square++) {
      const uint32_t differs =
          ((squares[row][square] >> size) ^ squares[row + size][square]) & low_bits;
      squares[row][square] ^= differs << size;
      squares[row + size][square] ^= differs;
    }
  }
}

PG_INLINE void transpose_body(const pg_word *from, int64_t input_step, int64_t word_step,
                              const pg_bits *to) {
  const int64_t stride = pg_bits_stride(to), n_words = PG_CEIL_DIV(to->n_outputs, 32);
  for (int64_t first = 0; first < to->n_inputs; first += 32) {
    const int64_t height = PG_MIN(32, to->n_inputs - first);
    uint32_t *words = to->words + first / 32 * stride;
    for (int64_t word = 0; word < n_words; word += SQUARES) {
      const int64_t breadth = PG_MIN(SQUARES, n_words - word);
      uint32_t squares[32][SQUARES];
      if (height < 32 || breadth < SQUARES) memset(squares, 0, sizeof squares);
      for (int64_t row = 0; row < height; row++) {
        const pg_word *source = from + (first + row) * input_step + word * word_step;
        if (word_step == 1 && breadth == SQUARES) {
          memcpy(squares[row], source, sizeof squares[row]);
          continue;
        }
#pragma GCC unroll 8
        for (int64_t square = 0; square < breadth; square++)
          squares[row][square] = source[square * word_step];
      }
      swap_quadrants(squares, 16, 0x0000FFFFU);
      swap_quadrants(squares, 8, 0x00FF00FFU);
      swap_quadrants(squares, 4, 0x0F0F0F0FU);
      swap_quadrants(squares, 2, 0x33333333U);
      swap_quadrants(squares, 1, 0x55555555U);
      for (int64_t square = 0; square < breadth; square++) {
#pragma GCC unroll 32
        for (int64_t row = 0; row < 32; row++)
          words[(word + square) * 32 + row] = squares[row][square];
      }
    }
    memset(words + 32 * n_words, 0, (size_t)(stride - 32 * n_words) * sizeof *words);
  }
}

PG_DISPATCH(transpose, (from, input_step, word_step, to), const pg_word *from, int64_t input_step,
            int64_t word_step, const pg_bits *to)

void pg_bit_transpose(pg_simd simd, const pg_word *from, int64_t input_step, int64_t word_step,
                      const pg_bits *to) {
  transpose(simd, from, input_step, word_step, to);
}
