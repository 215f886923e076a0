/* The hard calls and the phase in one record of a PLINK 2 file, by its public specification. */
#ifndef PG_IO_PGEN_RECORD_H
#define PG_IO_PGEN_RECORD_H

#include "io/byte_buffer.h"

/* Bits of a record's type. */
enum { PG_PGEN_MULTIALLELIC = 8, PG_PGEN_PHASED = 16, PG_PGEN_DOSAGES = 0xe0 };

/* Arrays have two bits per sample, in `words` words. */
typedef struct {
  pg_simd simd;
  int32_t n_samples, words;
  const uint8_t *at, *end; /* what is left of the record; PG_BUFFER_SLACK bytes must follow */
  uint64_t *counts;        /* of ALT, or 3 for missing */
  uint64_t *base;          /* the counts of the last record that was not a list of differences */
  uint64_t *swapped;       /* in the lower bit, the heterozygotes that are 1|0 */
  uint64_t *unphased;      /* likewise, those that have lacked phase in any record so far */
} pg_pgen_record;

/* Whether a record of this type lists its differences from `base`. */
bool pg_pgen_uses_base(uint8_t type);

/* Each is false if the record is malformed. The phase follows the counts of a biallelic variant. */
bool pg_pgen_counts(pg_pgen_record *record, uint8_t type);
bool pg_pgen_phase(pg_pgen_record *record, uint8_t type);

#endif
