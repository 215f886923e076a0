/* Puts the chunks of a join's parts side by side. */
#ifndef PG_IO_JOIN_H
#define PG_IO_JOIN_H

#include "io/store.h"

/* One part's share of a chunk. */
typedef struct {
  const pg_chunk *from;   /* those of the chunk's SNPs that the part has */
  int32_t n_slots;        /* of the part; at least 1 */
  int32_t first_slot;     /* where they go */
  const int32_t *snps;    /* for each SNP of the chunk, its place in the next two */
  const int32_t *records; /* PG_ABSENT where the part lacks the SNP */
  const uint8_t *swapped; /* whether to count the other allele; NULL for never */
} pg_join_step;

/* Fills the part's slots at every SNP of `to`, and clears the rest of their last word. The parts
 * before it must have been placed. */
void pg_join_chunk(pg_simd simd, const pg_join_step *step, const pg_chunk *to);

#endif
