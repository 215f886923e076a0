/* Square bit matrices, eight side by side, so that vector instructions transpose all at once. */
#ifndef PG_IO_BIT_TILE_H
#define PG_IO_BIT_TILE_H

#include <string.h>

#include "base/simd.h"

enum { PG_LANES = 8 };
typedef uint64_t pg_lanes __attribute__((vector_size(8 * PG_LANES)));

/* The first byte is the lowest, on any machine. */
PG_INLINE void pg_load_lanes(pg_lanes *lanes, const uint8_t *bytes) {
  memcpy(lanes, bytes, sizeof *lanes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  for (int32_t lane = 0; lane < PG_LANES; lane++)
    (*lanes)[lane] = __builtin_bswap64((*lanes)[lane]);
#endif
}

/* The steps of a transposition among 4 or 8 rows, `step` apart, that trade runs of at least
 * `bits` bits. They stay in registers. */
PG_INLINE void pg_trade_bits(pg_lanes *rows, int64_t step, int32_t n_rows, int32_t bits) {
  pg_lanes held[8];
#pragma GCC unroll 8
  for (int32_t row = 0; row < n_rows; row++)
    held[row] = rows[row * step];
#pragma GCC unroll 3
  for (int32_t level = 0; level < 3; level++) {
    const int32_t distance = 1 << level, shift = bits << level;
    const uint64_t low_runs = UINT64_MAX / (((uint64_t)1 << shift) + 1);
#pragma GCC unroll 8
    for (int32_t row = 0; row < n_rows; row++) {
      if ((row & distance) || distance >= n_rows) continue;
      const pg_lanes difference = ((held[row] >> shift) ^ held[row + distance]) & low_runs;
      held[row + distance] ^= difference;
      held[row] ^= difference << shift;
    }
  }
#pragma GCC unroll 8
  for (int32_t row = 0; row < n_rows; row++)
    rows[row * step] = held[row];
}

/* Transposes, in each lane, 64 rows of 1-bit cells or 32 rows of 2-bit cells. */
PG_INLINE void pg_transpose_tile(pg_lanes *rows, int32_t cell_bits) {
  const int32_t cells_per_byte = 8 / cell_bits;
  for (int32_t row = 0; row < cells_per_byte; row++)
    pg_trade_bits(rows + row, cells_per_byte, 8, 8);
  for (int64_t byte = 0; byte < 8; byte++)
    pg_trade_bits(rows + byte * cells_per_byte, 1, cells_per_byte, cell_bits);
}

#endif
