/* Genotypes as text or BCF become one byte per sample, a call, and calls become packed records.
 * The loops run in whole groups of samples, so they read and write past their ends, within
 * PG_BUFFER_SLACK. */
#ifndef PG_IO_VCF_CALLS_H
#define PG_IO_VCF_CALLS_H

#include "base/simd.h"

enum {
  PG_CALL_ALT_1 = 1,
  PG_CALL_ALT_2 = 2,
  PG_CALL_HAS_1 = 4,
  PG_CALL_HAS_2 = 8,
  PG_CALL_UNPHASED = 16, /* a heterozygote of unknown phase */
  PG_CALL_DIPLOID = 32,  /* two alleles, not both missing */
  PG_CALL_ODD = 64,      /* needs the slow parser; the other bits mean nothing */
  PG_CALL_SPLIT = 128    /* of a sample, never of a call: several phase sets on a chromosome */
};

/* The rule for every format. Each argument is 0 or 0xff. A haploid call fills both slots, and half
 * a call counts only where it is phased, as it then says which haplotype is known. */
PG_INLINE uint8_t pg_call(uint8_t ref_1, uint8_t alt_1, uint8_t ref_2, uint8_t alt_2,
                          uint8_t phased, uint8_t haploid) {
  const uint8_t first = (alt_1 & PG_CALL_ALT_1) | ((ref_1 | alt_1) & PG_CALL_HAS_1);
  const uint8_t second = (alt_2 & PG_CALL_ALT_2) | ((ref_2 | alt_2) & PG_CALL_HAS_2);
  const uint8_t counts = phased | ((ref_1 | alt_1) & (ref_2 | alt_2));
  const uint8_t notes = ((alt_1 ^ alt_2) & ~phased & PG_CALL_UNPHASED) |
                        ((ref_1 | alt_1 | ref_2 | alt_2) & PG_CALL_DIPLOID);
  return (uint8_t)((haploid & (first | (uint8_t)(first + first))) |
                   (~haploid & counts & (first | second | notes)));
}

PG_INLINE bool pg_is_reference_call(uint8_t call) {
  return (call & (PG_CALL_HAS_1 | PG_CALL_ALT_1 | PG_CALL_ALT_2)) == PG_CALL_HAS_1;
}

#define PG_WHERE(condition) ((uint8_t)((condition) ? 0xff : 0))

PG_INLINE uint8_t pg_ends_genotype(uint8_t byte) {
  return PG_WHERE(byte == '\t') | PG_WHERE(byte == ':') | PG_WHERE(byte == '\n');
}

/* The call in the first four bytes of a column. */
PG_INLINE uint8_t pg_text_call(uint8_t first, uint8_t between, uint8_t second, uint8_t after,
                               bool whole_column) {
  const uint8_t ref_1 = PG_WHERE(first == '0'), alt_1 = PG_WHERE(first == '1');
  const uint8_t ref_2 = PG_WHERE(second == '0'), alt_2 = PG_WHERE(second == '1');
  const uint8_t phased = PG_WHERE(between == '|');
  const uint8_t haploid = whole_column ? 0 : pg_ends_genotype(between);
  const uint8_t diploid = (phased | PG_WHERE(between == '/')) &
                          (ref_2 | alt_2 | PG_WHERE(second == '.')) &
                          (whole_column ? PG_WHERE(after == '\t') : pg_ends_genotype(after));
  const uint8_t usual = (ref_1 | alt_1 | PG_WHERE(first == '.')) & (haploid | diploid);
  return (uint8_t)(pg_call(ref_1, alt_1, ref_2, alt_2, phased, haploid) | (~usual & PG_CALL_ODD));
}

typedef enum {
  PG_CELLS_COLUMNS, /* four bytes: two alleles, their separator and a tab */
  PG_CELLS_TEXT,    /* the first four bytes of any sample column */
  PG_CELLS_BCF,     /* two 8-bit alleles */
  PG_CELLS_BCF_HAPLOID
} pg_cell_layout;

/* Returns whether any of the calls is odd. */
bool pg_classify_cells(pg_simd simd, pg_cell_layout layout, const uint8_t *cells, int32_t n,
                       uint8_t *calls);

/* Writes a PG_CODEC_PLANES record and ORs each call into `seen`. Returns the OR of all the calls,
 * with the two PG_CALL_HAS bits inverted. */
uint8_t pg_pack_calls(pg_simd simd, uint8_t *calls, int32_t n, uint8_t *seen, uint8_t *record);

#endif
