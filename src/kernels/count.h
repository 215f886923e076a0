/* Allele counts of one population at a tile of SNPs, by popcount.
 *
 * The lanes of a vector are SNPs, so neither the size of a population nor the order of its samples
 * matters. These are bodies: they take the instruction set of the function that calls them. */
#ifndef PG_COUNT_H
#define PG_COUNT_H

#include "base/simd.h"

/* SNPs in a tile: one word has a bit for each. */
enum { PG_TILE = 64 };

/* One word of slots, at each SNP of a tile. */
typedef struct {
  uint64_t alleles[PG_TILE], called[PG_TILE];
} pg_tile_word;

/* The slots of a population within one word. */
typedef struct {
  int32_t word;
  uint64_t bits;
} pg_segment;

/* Without calls, both are zero. */
typedef struct {
  double frequency[PG_TILE], count[PG_TILE];
} pg_tile_counts;

PG_INLINE uint64_t pg_count_bits(pg_simd simd, uint64_t bits) {
  if (simd != PG_SIMD_PORTABLE) return (uint64_t)__builtin_popcountll(bits);
  bits -= (bits >> 1) & 0x5555555555555555U;
  bits = (bits & 0x3333333333333333U) + ((bits >> 2) & 0x3333333333333333U);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU;
  bits += bits >> 8;
  bits += bits >> 16;
  return (bits + (bits >> 32)) & 0x7fU;
}

PG_INLINE void pg_count_alleles(pg_simd simd, const pg_tile_word *words, const pg_segment *segment,
                                const pg_segment *end, pg_tile_counts *restrict counts) {
  uint64_t sums[PG_TILE] = {0}; /* calls in the upper half, alleles in the lower */
  for (; segment < end; segment++) {
    const pg_tile_word *word = &words[segment->word];
    const uint64_t bits = segment->bits;
    PG_OMP(simd)
    for (int32_t snp = 0; snp < PG_TILE; snp++) {
      sums[snp] += pg_count_bits(simd, word->alleles[snp] & bits) +
                   (pg_count_bits(simd, word->called[snp] & bits) << 32);
    }
  }
  PG_OMP(simd)
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    const int32_t alleles = (int32_t)(uint32_t)sums[snp], calls = (int32_t)(sums[snp] >> 32);
    counts->count[snp] = calls;
    counts->frequency[snp] = (double)alleles / PG_MAX(calls, 1);
  }
}

#endif
