/* Slots reach their place in the chunk in one of two ways. Long runs are moved as pieces of words.
 * Scattered slots are shuffled: 64 records are transposed, which makes each slot one word; the
 * words are put in order; and the result is transposed back. */
#include "io/decode.h"

#include "io/bit_tile.h"
#include "io/byte_buffer.h"
#include "io/words.h"

/* A strip is the slots of one tile. Shuffling a strip, in or out, costs about this many pieces. */
enum { STRIP_SLOTS = 64 * PG_LANES, PIECES_PER_STRIP = 8 };

/* Adjacent slots that one load moves from a record into one word of the chunk. */
typedef struct {
  int32_t byte, word;
  uint8_t from_bit, to_bit;
  uint64_t bits;
} piece;

struct pg_decoder {
  pg_job *job;
  pg_codec codec;
  int32_t n_slots, words, plane_bytes;
  const uint8_t *record;
  uint64_t *alleles, *called; /* where the record goes; when shuffling, the first that waits */

  int32_t whole_words; /* leading words that are the record's own, and need no pieces */
  int32_t n_pieces;
  piece *pieces;

  int64_t first_byte, n_strips; /* the part of a record that is shuffled; no strips if none is */
  int32_t n_waiting;
  pg_lanes *tiles;  /* per plane: a tile per strip, and a row of zeros */
  int32_t *origins; /* for each word of the chunk's transposed tiles, its word in `tiles` */
};

/* The one decoding rule, for a word and for lanes of words. `called` comes in as the second plane
 * of PG_CODEC_PLANES. */
#define DECODE(codec, alleles, called)                                                             \
  do {                                                                                             \
    if ((codec) == PG_CODEC_PACKED) {                                                              \
      (alleles) = ((alleles) >> 4 & 0x0F0F0F0F0F0F0F0FU) | ((alleles)&0x0F0F0F0F0F0F0F0FU) << 4;   \
      (alleles) = ((alleles) >> 2 & 0x3333333333333333U) | ((alleles)&0x3333333333333333U) << 2;   \
      (called) = (alleles) & (alleles) >> 1 & PG_LOW_BITS;                                         \
      (alleles) |= (alleles) >> 1 & PG_LOW_BITS;                                                   \
    } else if ((codec) == PG_CODEC_BED) {                                                          \
      (called) = (alleles) & ~((alleles) >> 1) & PG_LOW_BITS;                                      \
      (alleles) = ~(alleles);                                                                      \
    } else if ((codec) == PG_CODEC_ALLELES) {                                                      \
      (called) &= 0;                                                                               \
    }                                                                                              \
    if ((codec) != PG_CODEC_PLANES) (called) = ~((called) | (called) << 1);                        \
    (alleles) &= (called);                                                                         \
  } while (0)

pg_decoder *pg_decoder_new(pg_job *job, int32_t n_slots) {
  pg_decoder *decoder = PG_NEW(job, pg_decoder, 1);
  if (decoder == NULL) return NULL;
  *decoder = (pg_decoder){
      .job = job,
      .n_slots = n_slots,
      .words = PG_CEIL_DIV(n_slots, 64),
      .pieces = PG_NEW(job, piece, n_slots),
      .origins = PG_NEW(job, int32_t, (int64_t)n_slots + STRIP_SLOTS),
  };
  return pg_failed(job) ? NULL : decoder;
}

static void plan_pieces(pg_decoder *decoder, const int32_t *slots) {
  int32_t in_place = 0;
  while (in_place < decoder->n_slots && slots[in_place] == in_place)
    in_place++;
  decoder->whole_words = in_place / 64;
  decoder->n_pieces = 0;
  for (int32_t slot = decoder->whole_words * 64, length = 0; slot < decoder->n_slots;
       slot += length) {
    const int32_t from_bit = slots[slot] % 8, to_bit = slot % 64;
    const int32_t room = PG_MIN(64 - PG_MAX(from_bit, to_bit), decoder->n_slots - slot);
    for (length = 1; length < room && slots[slot + length] == slots[slot] + length;)
      length++;
    decoder->pieces[decoder->n_pieces++] = (piece){slots[slot] / 8, slot / 64, (uint8_t)from_bit,
                                                   (uint8_t)to_bit, UINT64_MAX >> (64 - length)};
  }
}

/* Which word of the transposed tiles holds a slot. */
static int32_t tile_word(int32_t slot) {
  return slot - slot % STRIP_SLOTS + slot % 64 * PG_LANES + slot / 64 % PG_LANES;
}

static bool plan_shuffle(pg_decoder *decoder, const int32_t *slots) {
  int32_t first = decoder->n_slots > 0 ? INT32_MAX : 0, last = 0;
  for (int32_t slot = 0; slot < decoder->n_slots; slot++) {
    first = PG_MIN(first, slots[slot] / 8 * 8);
    last = PG_MAX(last, slots[slot]);
  }
  const int32_t strips_in = (last - first) / STRIP_SLOTS + 1;
  const int32_t strips_out = PG_CEIL_DIV(decoder->n_slots, STRIP_SLOTS);
  decoder->n_strips = 0;
  if (decoder->n_pieces <= PIECES_PER_STRIP * (strips_in + strips_out)) return true;
  decoder->n_strips = strips_in;
  decoder->first_byte = first / 8;
  for (int32_t slot = 0; slot < strips_out * STRIP_SLOTS; slot++) {
    decoder->origins[tile_word(slot)] =
        slot < decoder->n_slots ? tile_word(slots[slot] - first) : strips_in * STRIP_SLOTS;
  }
  pg_free(decoder->job, decoder->tiles);
  decoder->tiles = PG_NEW(decoder->job, pg_lanes, 2 * (64 * decoder->n_strips + 1));
  return decoder->tiles != NULL;
}

bool pg_decoder_plan(pg_decoder *decoder, pg_codec codec, int32_t record_slots,
                     const int32_t *slots) {
  pg_decoder_flush(decoder);
  decoder->codec = codec;
  decoder->plane_bytes = codec == PG_CODEC_PLANES ? PG_CEIL_DIV(record_slots, 8) : 0;
  plan_pieces(decoder, slots);
  return plan_shuffle(decoder, slots);
}

PG_INLINE void move_pieces(pg_codec codec, const pg_decoder *decoder) {
  const uint8_t *record = decoder->record, *second_plane = record + decoder->plane_bytes;
  uint64_t *restrict to_alleles = decoder->alleles, *restrict to_called = decoder->called;
  for (int64_t word = 0, end = decoder->whole_words; word < end; word += PG_LANES) {
    pg_lanes alleles, called;
    pg_load_lanes(&alleles, record + 8 * word);
    pg_load_lanes(&called, second_plane + 8 * word);
    DECODE(codec, alleles, called);
    memcpy(to_alleles + word, &alleles, sizeof alleles);
    memcpy(to_called + word, &called, sizeof called);
  }
  uint64_t word_alleles = 0, word_called = 0;
  for (const piece *at = decoder->pieces, *end = at + decoder->n_pieces; at < end; at++) {
    uint64_t alleles = pg_load_u64(record + at->byte),
             called = pg_load_u64(second_plane + at->byte);
    DECODE(codec, alleles, called);
    if (at->to_bit == 0) word_alleles = word_called = 0;
    word_alleles |= (alleles >> at->from_bit & at->bits) << at->to_bit;
    word_called |= (called >> at->from_bit & at->bits) << at->to_bit;
    to_alleles[at->word] = word_alleles;
    to_called[at->word] = word_called;
  }
}

PG_INLINE void fill_tiles(pg_codec codec, pg_decoder *decoder) {
  const int64_t n_strips = decoder->n_strips, plane_bytes = decoder->plane_bytes;
  const uint8_t *bytes = decoder->record + decoder->first_byte;
  pg_lanes *row = decoder->tiles + decoder->n_waiting++;
  for (int64_t strip = 0; strip < n_strips; strip++, bytes += sizeof *row, row += 64) {
    pg_lanes alleles, called;
    pg_load_lanes(&alleles, bytes);
    pg_load_lanes(&called, bytes + plane_bytes);
    DECODE(codec, alleles, called);
    row[0] = alleles;
    row[64 * n_strips + 1] = called;
  }
}

PG_INLINE void decode_as(pg_codec codec, pg_decoder *decoder) {
  if (decoder->n_strips > 0) {
    fill_tiles(codec, decoder);
  } else {
    move_pieces(codec, decoder);
  }
}

PG_INLINE void decode_body(pg_decoder *decoder) {
  switch (decoder->codec) {
  case PG_CODEC_ALLELES:
    decode_as(PG_CODEC_ALLELES, decoder);
    break;
  case PG_CODEC_PLANES:
    decode_as(PG_CODEC_PLANES, decoder);
    break;
  case PG_CODEC_BED:
    decode_as(PG_CODEC_BED, decoder);
    break;
  default:
    decode_as(PG_CODEC_PACKED, decoder);
  }
}
PG_DISPATCH(decode, (decoder), pg_decoder *decoder)

/* The last strip goes first, as it may spill into the next SNP's first words. */
PG_INLINE void shuffle_body(const pg_decoder *decoder) {
  const int64_t words = decoder->words, n_snps = decoder->n_waiting;
  for (int32_t plane = 0; plane < 2; plane++) {
    pg_lanes *tiles = decoder->tiles + plane * (64 * decoder->n_strips + 1);
    uint64_t *chunk = plane == 0 ? decoder->alleles : decoder->called;
    for (int64_t strip = 0; strip < decoder->n_strips; strip++)
      pg_transpose_tile(tiles + 64 * strip, 1);
    for (int64_t strip = (words - 1) / PG_LANES; strip >= 0; strip--) {
      const int32_t *origins = decoder->origins + strip * STRIP_SLOTS;
      pg_lanes tile[64];
#pragma GCC unroll 8
      for (int32_t word = 0; word < STRIP_SLOTS; word++)
        ((uint64_t *)tile)[word] = ((const uint64_t *)tiles)[origins[word]];
      pg_transpose_tile(tile, 1);
      for (int64_t snp = 0; snp < n_snps; snp++)
        memcpy(chunk + snp * words + strip * PG_LANES, &tile[snp], sizeof *tile);
    }
  }
}
PG_DISPATCH(shuffle, (decoder), const pg_decoder *decoder)

void pg_decoder_flush(pg_decoder *decoder) {
  if (decoder->n_waiting > 0) shuffle(decoder->job->simd, decoder);
  decoder->n_waiting = 0;
}

void pg_decode(pg_decoder *decoder, const uint8_t *record, const pg_chunk *chunk, int32_t snp) {
  decoder->record = record;
  if (decoder->n_waiting == 0) {
    decoder->alleles = chunk->alleles + (int64_t)snp * chunk->words;
    decoder->called = chunk->called + (int64_t)snp * chunk->words;
  }
  decode(decoder->job->simd, decoder);
  if (decoder->n_waiting == 64) pg_decoder_flush(decoder);
}

typedef struct {
  const uint8_t *digits;
  int64_t n_bytes;
  uint8_t *packed;
  uint32_t stray_bits;
} digit_line;

PG_INLINE void pack_digits_body(digit_line *line) {
  const uint8_t *restrict digits = line->digits;
  uint8_t *restrict packed = line->packed;
  const int64_t n_bytes = line->n_bytes;
  uint32_t stray_bits = 0;
  PG_OMP(simd reduction(| : stray_bits))
  for (int64_t byte = 0; byte < n_bytes; byte++) {
    const uint32_t four = pg_load_u32(digits + 4 * byte);
    const uint32_t codes = (four & 0x03030303U) | (four >> 2 & 0x02020202U); /* '9' gives 3 */
    stray_bits |= four ^ (0x30303030U + codes + 6 * (codes & codes >> 1 & 0x01010101U));
    packed[byte] = (uint8_t)(codes * 0x40100401U >> 24);
  }
  line->stray_bits |= stray_bits;
}
PG_DISPATCH(pack_digits, (line), digit_line *line)

bool pg_pack_digits(pg_simd simd, const uint8_t *digits, int32_t n_samples, uint8_t *packed) {
  digit_line line = {digits, n_samples / 4, packed, 0};
  pack_digits(simd, &line);
  uint8_t rest[4] = {'0', '0', '0', '0'};
  memcpy(rest, digits + 4 * line.n_bytes, (size_t)n_samples % 4);
  line = (digit_line){rest, 1, packed + line.n_bytes, line.stray_bits};
  pack_digits_body(&line);
  return line.stray_bits == 0;
}
