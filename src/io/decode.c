#include "io/decode.h"

#include <string.h>

#include "base/simd.h"

typedef struct {
  uint64_t alleles, called;
} planes;

static const uint64_t LOW_BITS = 0x5555555555555555U;

PG_INLINE uint64_t load_word(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  return word;
}

PG_INLINE planes decode_word(pg_codec codec, const uint8_t *bytes, int32_t plane_bytes) {
  const uint64_t word = load_word(bytes);
  if (codec == PG_CODEC_ALLELES) return (planes){word, UINT64_MAX};
  const uint64_t missing = word & ~(word >> 1) & LOW_BITS;
  const uint64_t called = codec == PG_CODEC_BED ? ~(missing * 3) : load_word(bytes + plane_bytes);
  return (planes){(codec == PG_CODEC_BED ? ~word : word) & called, called};
}

int64_t pg_record_bytes(const pg_store *store) {
  return PG_CEIL_DIV((int64_t)store->n_slots, 8) * (store->codec == PG_CODEC_PLANES ? 2 : 1);
}

void pg_decoder_plan(pg_decoder *decoder, const pg_store *store) {
  const int32_t *slots = store->slots;
  int32_t in_place = 0;
  while (in_place < decoder->n_slots && slots[in_place] == in_place)
    in_place++;
  decoder->store = store;
  decoder->whole_words = in_place / 64;
  decoder->n_pieces = 0;
  for (int32_t slot = decoder->whole_words * 64, length = 0; slot < decoder->n_slots;
       slot += length) {
    const int32_t from_bit = slots[slot] % 8, to_bit = slot % 64;
    const int32_t room = PG_MIN(64 - PG_MAX(from_bit, to_bit), decoder->n_slots - slot);
    for (length = 1; length < room && slots[slot + length] == slots[slot] + length;)
      length++;
    decoder->pieces[decoder->n_pieces++] = (pg_piece){slots[slot] / 8, slot / 64, (uint8_t)from_bit,
                                                      (uint8_t)to_bit, UINT64_MAX >> (64 - length)};
  }
}

PG_INLINE void decode_as(pg_codec codec, const pg_decoder *decoder, const uint8_t *restrict record,
                         uint64_t *restrict alleles, uint64_t *restrict called) {
  const int32_t plane_bytes = PG_CEIL_DIV(decoder->store->n_slots, 8);
  PG_OMP(simd)
  for (int64_t word = 0; word < decoder->whole_words; word++) {
    const planes decoded = decode_word(codec, record + 8 * word, plane_bytes);
    alleles[word] = decoded.alleles;
    called[word] = decoded.called;
  }
  planes gathered = {0, 0};
  for (int32_t i = 0; i < decoder->n_pieces; i++) {
    const pg_piece piece = decoder->pieces[i];
    const planes decoded = decode_word(codec, record + piece.byte, plane_bytes);
    if (piece.to_bit == 0) gathered = (planes){0, 0};
    gathered.alleles |= (decoded.alleles >> piece.from_bit & piece.bits) << piece.to_bit;
    gathered.called |= (decoded.called >> piece.from_bit & piece.bits) << piece.to_bit;
    alleles[piece.word] = gathered.alleles;
    called[piece.word] = gathered.called;
  }
}

void pg_decode(const pg_decoder *decoder, const uint8_t *record, uint64_t *alleles,
               uint64_t *called) {
  switch (decoder->store->codec) {
  case PG_CODEC_ALLELES:
    decode_as(PG_CODEC_ALLELES, decoder, record, alleles, called);
    break;
  case PG_CODEC_PLANES:
    decode_as(PG_CODEC_PLANES, decoder, record, alleles, called);
    break;
  default:
    decode_as(PG_CODEC_BED, decoder, record, alleles, called);
  }
}
