/* Turns a store's records into the bit planes of a block. */
#ifndef PG_DECODE_H
#define PG_DECODE_H

#include "io/source.h"

/* Decoding may read this many bytes past a record. */
enum { PG_DECODE_PADDING = 8 };

/* Adjacent slots that one load moves from a record into one word of the block. */
typedef struct {
  int32_t byte, word;
  uint8_t from_bit, to_bit;
  uint64_t bits;
} pg_piece;

typedef struct {
  const pg_store *store;
  int32_t n_slots, n_pieces;
  int32_t whole_words; /* leading words that are the store's own, and need no pieces */
  pg_piece *pieces;    /* room for n_slots */
} pg_decoder;

/* The bytes that a record of this store must have. */
int64_t pg_record_bytes(const pg_store *store);

void pg_decoder_plan(pg_decoder *decoder, const pg_store *store);
void pg_decode(const pg_decoder *decoder, const uint8_t *record, uint64_t *alleles,
               uint64_t *called);

#endif
