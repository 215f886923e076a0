#ifndef PG_BASE_RANDOM_H
#define PG_BASE_RANDOM_H

#include <stdint.h>

/* The finaliser of SplitMix64 (Steele, Lea and Flood 2014). */
static inline uint64_t pg_scramble(uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

/* Uniform on (-1, 1), and a function of its arguments alone, so R's own stream stays as it is. */
static inline double pg_random(int64_t seed, int64_t key, int64_t column) {
  const uint64_t bits =
      pg_scramble(pg_scramble(pg_scramble((uint64_t)seed) ^ (uint64_t)key) ^ (uint64_t)column);
  return (double)(bits >> 11) * 0x1p-52 - 1;
}

#endif
