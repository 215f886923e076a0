/* Work on all the bytes or bit pairs of a 64-bit word at once. */
#ifndef PG_IO_WORDS_H
#define PG_IO_WORDS_H

#include <stdint.h>

/* The lower bit of each pair, and the lowest bit of each byte. */
#define PG_LOW_BITS UINT64_C(0x5555555555555555)
#define PG_BYTE_ONES UINT64_C(0x0101010101010101)

/* Bit i is the highest bit of byte i. No other bit may be set. */
static inline uint8_t pg_byte_flags(uint64_t high_bits) {
  return (uint8_t)(high_bits * 0x0002040810204081U >> 56);
}

/* The highest bit of each byte that is below `limit`, which is at most 128. */
static inline uint64_t pg_bytes_below(uint64_t bytes, uint8_t limit) {
  const uint64_t low = 0x7f * PG_BYTE_ONES;
  return ~(((bytes & low) + (0x80U - limit) * PG_BYTE_ONES) | bytes | low);
}

/* Bit i says whether byte i equals `value`. */
static inline uint8_t pg_bytes_equal_to(uint64_t bytes, uint8_t value) {
  return pg_byte_flags(pg_bytes_below(bytes ^ value * PG_BYTE_ONES, 1));
}

/* Bit i goes to bit 2i. */
static inline uint64_t pg_spread_bits(uint32_t half) {
  uint64_t bits = half;
  bits = (bits | bits << 16) & 0x0000ffff0000ffffU;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ffU;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fU;
  bits = (bits | bits << 2) & 0x3333333333333333U;
  return (bits | bits << 1) & PG_LOW_BITS;
}

#endif
