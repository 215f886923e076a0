/* Turns a store's records into the bit planes of a chunk. */
#ifndef PG_IO_DECODE_H
#define PG_IO_DECODE_H

#include "io/store.h"

/* Decoding may read this many bytes past a record, and write as many past a chunk. */
enum { PG_DECODE_PADDING = 64 };

typedef struct pg_decoder pg_decoder;

/* A decoder that fills the `n_slots` slots of a chunk, or NULL with the job failed. */
pg_decoder *pg_decoder_new(pg_job *job, int32_t n_slots);

/* Prepares for records of `record_slots` slots, of which `slots` are wanted. The codec is one of
 * bits: not text, and not transposed. */
bool pg_decoder_plan(pg_decoder *decoder, pg_codec codec, int32_t record_slots,
                     const int32_t *slots);

/* Decodes a record into a SNP of the chunk. SNPs must come one after the other, and are complete
 * only after pg_decoder_flush(). */
void pg_decode(pg_decoder *decoder, const uint8_t *record, const pg_chunk *chunk, int32_t snp);
/* Completes the SNPs that pg_decode() has been given. Call it before the chunk is read. */
void pg_decoder_flush(pg_decoder *decoder);

/* Packs a line of EIGENSTRAT digits as PG_CODEC_PACKED. False if it has any other character. */
bool pg_pack_digits(pg_simd simd, const uint8_t *digits, int32_t n_samples, uint8_t *packed);

#endif
