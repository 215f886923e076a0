/* The block source: every analysis reads every format through it.
 *
 * A slot is one haplotype; a diploid sample is two adjacent slots. A block holds, for each SNP,
 * one bit per slot for "carries the counted allele" and one for "is called". An unphased
 * heterozygote has its counted allele in either slot. */
#ifndef PG_IO_SOURCE_H
#define PG_IO_SOURCE_H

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

/* Tracts, as the records at which a slot turns hidden or visible again, in record order. */
typedef struct {
  int64_t n_toggles;
  const int32_t *records, *slots;
} pg_mask;

/* Read-only, so threads share it. Records are numbered through all stores, from 0. */
typedef struct {
  int32_t n_stores, n_slots, n_snps;
  const pg_store *stores;
  const int32_t *records; /* the record of each SNP */
  pg_mask mask;
} pg_source;

/* SNP j has `words` words at alleles + j * words, and likewise in `called`. Slot i is bit i % 64 of
 * word i / 64. Allele bits of uncalled slots are zero, as are all bits past the last slot. */
typedef struct {
  int32_t n_snps, words;
  uint64_t *alleles, *called;
} pg_block;

/* One thread's buffers and open file. The job owns it. */
typedef struct pg_cursor pg_cursor;

/* The bytes that a record of this store must have; for TGENO, the record of a sample. */
int64_t pg_record_bytes(const pg_store *store);

/* Verifies that every index and size of the source is in range. */
bool pg_source_check(pg_job *job, const pg_source *source);

/* Fails the job for a genotypes object whose parts do not fit together, and returns false. */
bool pg_fail_damaged(pg_job *job);

/* A cursor that reads up to `capacity` SNPs at a time, or NULL with the job failed. */
pg_cursor *pg_cursor_open(pg_job *job, const pg_source *source, int32_t capacity);

/* SNPs [first, first + n_snps), masked, in any order of calls. The caller may overwrite the block,
 * which lasts until the cursor's next read. NULL with the job failed. */
pg_block *pg_cursor_read(pg_cursor *cursor, int32_t first, int32_t n_snps);

static inline bool pg_bit(const uint64_t *bits, int32_t index) {
  return (bits[index / 64] >> (index % 64)) & 1U;
}

#endif
