#include "io/join.h"

#include "base/simd.h"

/* The bits of a word that a shift to the left pushes into the next one; none for a shift of 0. */
PG_INLINE uint64_t carry(uint64_t word, int32_t shift) {
  return word >> 1 >> (63 - shift);
}

PG_INLINE void join_chunk_body(const pg_join_step *step, const pg_chunk *to) {
  const int32_t shift = step->first_slot % 64;
  const int64_t words = step->from->words, words_out = PG_CEIL_DIV(shift + step->n_slots, 64);
  const uint64_t earlier_slots = ((uint64_t)1 << shift) - 1;
  const uint64_t *restrict alleles = step->from->alleles, *restrict called = step->from->called;
  for (int64_t snp = 0; snp < to->n_snps; snp++) {
    uint64_t *restrict to_alleles = to->alleles + snp * to->words + step->first_slot / 64;
    uint64_t *restrict to_called = to->called + snp * to->words + step->first_slot / 64;
    to_alleles[0] &= earlier_slots;
    to_called[0] &= earlier_slots;
    if (step->records[step->snps[snp]] == PG_ABSENT) {
      for (int64_t word = 1; word < words_out; word++)
        to_alleles[word] = to_called[word] = 0;
      continue;
    }
    const uint64_t swap = step->swapped != NULL && step->swapped[step->snps[snp]] ? UINT64_MAX : 0;
#define COUNTED(word) (alleles[word] ^ (called[word] & swap))
    to_alleles[0] |= COUNTED(0) << shift;
    to_called[0] |= called[0] << shift;
    PG_OMP(simd)
    for (int64_t word = 1; word < words; word++) {
      to_alleles[word] = COUNTED(word) << shift | carry(COUNTED(word - 1), shift);
      to_called[word] = called[word] << shift | carry(called[word - 1], shift);
    }
    if (words_out > words) {
      to_alleles[words] = carry(COUNTED(words - 1), shift);
      to_called[words] = carry(called[words - 1], shift);
    }
    alleles += words;
    called += words;
  }
}
PG_DISPATCH(join_chunk, (step, to), const pg_join_step *step, const pg_chunk *to)

void pg_join_chunk(pg_simd simd, const pg_join_step *step, const pg_chunk *to) {
  join_chunk(simd, step, to);
}
