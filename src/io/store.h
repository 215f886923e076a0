/* Genotypes as they are stored, and as analyses get them.
 *
 * A slot is one haplotype; a diploid sample is two adjacent slots. A chunk holds, for each SNP,
 * one bit per slot for "carries the counted allele" and one for "is called". An unphased
 * heterozygote has its counted allele in either slot. */
#ifndef PG_IO_STORE_H
#define PG_IO_STORE_H

#include "base/job.h"

typedef enum {
  PG_CODEC_ALLELES, /* one bit per slot, lowest bit first; nothing is missing */
  PG_CODEC_PLANES,  /* those bytes, then as many again that mark the called slots */
  PG_CODEC_BED,
  PG_CODEC_PACKED, /* two bits per sample, highest first: the count, or 3 for missing */
  PG_CODEC_DIGITS, /* EIGENSTRAT text: one character per sample */
  PG_CODEC_TGENO,  /* as packed, but transposed: `stride` is the bytes of one sample */
  PG_CODEC_COUNT
} pg_codec;

/* Records of one layout, one per SNP, in a file or in memory. */
typedef struct {
  pg_codec codec;
  const char *path; /* NULL when in memory */
  const uint8_t *bytes;
  int64_t size, offset, stride; /* in bytes: the whole store, its header, and one record */
  int32_t n_slots, n_records;
  const int32_t *slots; /* for each slot of the source, which slot of this store fills it */
} pg_store;

/* The bytes that a record of this store must have; for TGENO, the record of a sample. */
static inline int64_t pg_record_bytes(const pg_store *store) {
  if (store->codec == PG_CODEC_DIGITS) return store->n_slots / 2;
  if (store->codec == PG_CODEC_TGENO) return PG_CEIL_DIV((int64_t)store->n_records, 4);
  return PG_CEIL_DIV((int64_t)store->n_slots, 8) * (store->codec == PG_CODEC_PLANES ? 2 : 1);
}

/* In place of the record of a SNP at which no slot is called. */
enum { PG_ABSENT = -1 };

/* SNP j has `words` words at alleles + j * words, and likewise in `called`. Slot i is bit i % 64 of
 * word i / 64. Allele bits of uncalled slots are zero, as are all bits past the last slot. */
typedef struct {
  int32_t n_snps, words;
  uint64_t *alleles, *called;
} pg_chunk;

static inline bool pg_bit(const uint64_t *bits, int32_t index) {
  return (bits[index / 64] >> (index % 64)) & 1U;
}

#endif
