/* Between R's matrices of allele counts and packed genotypes. */
#include <string.h>

#include "base/simd.h"
#include "glue.h"
#include "io/byte_buffer.h"
#include "io/decode.h"

enum { SNPS_PER_READ = 256 };

/* Packs one SNP's counts, of 0 to 2 or NA, as PG_CODEC_PACKED. */
PG_INLINE void pack_counts_body(const int32_t *restrict counts, int64_t n, uint8_t *restrict digits,
                                pg_simd level, uint8_t *record) {
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    digits[i] = (uint8_t)(counts[i] < 0 ? '9' : '0' + counts[i]);
  (void)pg_pack_digits(level, digits, (int32_t)n, record);
}
PG_DISPATCH(pack_counts, (counts, n, digits, level, record), const int32_t *counts, int64_t n,
            uint8_t *digits, pg_simd level, uint8_t *record)

/* Packs one SNP's alleles, of 0, 1 or NA, as PG_CODEC_PLANES. */
PG_INLINE void pack_alleles_body(const int32_t *restrict alleles, int64_t n,
                                 uint8_t *restrict digits, uint8_t *record) {
  const int64_t plane_bytes = PG_CEIL_DIV(n, 8);
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    digits[i] = (uint8_t)((alleles[i] > 0) + 2 * (alleles[i] >= 0));
  const uint64_t lowest_bits = 0x0101010101010101U, to_top_byte = 0x0102040810204080U;
  for (int64_t byte = 0; byte < plane_bytes; byte++) {
    const uint64_t eight = pg_load_u64(digits + 8 * byte);
    record[byte] = (uint8_t)((eight & lowest_bits) * to_top_byte >> 56);
    record[plane_bytes + byte] = (uint8_t)((eight >> 1 & lowest_bits) * to_top_byte >> 56);
  }
}
PG_DISPATCH(pack_alleles, (alleles, n, digits, record), const int32_t *alleles, int64_t n,
            uint8_t *digits, uint8_t *record)

PG_INLINE void flag_unphased_body(const int32_t *alleles, const int32_t *known, int64_t n,
                                  int32_t *unphased) {
  PG_OMP(simd)
  for (int64_t i = 0; i < n; i++)
    unphased[i] |= (known[i] == FALSE) & (alleles[2 * i] != alleles[2 * i + 1]);
}
PG_DISPATCH(flag_unphased, (alleles, known, n, unphased), const int32_t *alleles,
            const int32_t *known, int64_t n, int32_t *unphased)

/* The R function fetch(snp) gives the values of one or more SNPs from that one on. `unphased` tells
 * which samples had a heterozygote for which it left the buffer `phase_known` FALSE. */
PG_ROUTINE(pack_matrix) {
  const bool are_alleles = pg_flag(args, "are_alleles");
  const int64_t n = pg_integer(args, "n_values"), n_snps = pg_integer(args, "n_snps");
  const int64_t stride = are_alleles ? 2 * PG_CEIL_DIV(n, 8) : PG_CEIL_DIV(n, 4);
  SEXP phase_known = pg_element(args, "phase_known");
  const int64_t n_phases = PG_MIN(Rf_xlength(phase_known), n / 2);
  uint8_t *digits = PG_NEW(job, uint8_t, n + 8), *record = PG_NEW(job, uint8_t, stride + 1);
  if (pg_failed(job)) return R_NilValue;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"bytes", "unphased", "fetched", ""}));
  uint8_t *bytes = RAW(pg_set(result, "bytes", Rf_allocVector(RAWSXP, stride * n_snps)));
  int32_t *unphased = pg_new_flags(result, "unphased", n_phases);
  SEXP call = PROTECT(Rf_lang2(pg_vector(args, "fetch", CLOSXP, PG_ANY_LENGTH), R_NilValue));
  const int32_t *values = NULL;
  for (int64_t snp = 0, n_left = 0; snp < n_snps; snp++, values += n, n_left -= n) {
    if (values == NULL || n_left < n) {
      SETCADR(call, Rf_ScalarInteger((int32_t)snp + 1));
      SEXP fetched = pg_set(result, "fetched", Rf_eval(call, R_BaseEnv));
      n_left = Rf_xlength(fetched);
      values = pg_integers(result, "fetched", PG_MAX(n_left, n));
    }
    if (n_phases > 0) flag_unphased(job->simd, values, LOGICAL(phase_known), n_phases, unphased);
    if (are_alleles) {
      pack_alleles(job->simd, values, n, digits, record);
    } else {
      pack_counts(job->simd, values, n, digits, job->simd, record);
    }
    memcpy(bytes + snp * stride, record, (size_t)stride);
    if (snp % SNPS_PER_READ == 0) pg_progress(job, (double)snp / (double)n_snps);
  }
  UNPROTECT(2);
  return result;
}

PG_ROUTINE(unpack_matrix) {
  const pg_source *source = pg_source_from(job, pg_element(args, "source"));
  pg_cursor *cursor = source == NULL ? NULL : pg_cursor_open(job, source, SNPS_PER_READ);
  if (cursor == NULL) return R_NilValue;
  const int32_t n_rows = pg_integer(args, "n_rows");
  const int32_t *ploidy = pg_integers(args, "ploidy", n_rows);
  SEXP counts = PROTECT(Rf_allocMatrix(INTSXP, n_rows, source->n_snps));
  int32_t *count = INTEGER(counts);
  for (int32_t first = 0; first < source->n_snps; first += SNPS_PER_READ) {
    const pg_block *block =
        pg_cursor_read(cursor, first, PG_MIN(SNPS_PER_READ, source->n_snps - first));
    if (block == NULL) break;
    for (int64_t snp = 0; snp < block->n_snps; snp++) {
      const uint64_t *alleles = block->alleles + snp * block->words;
      const uint64_t *called = block->called + snp * block->words;
      for (int32_t row = 0, slot = 0; row < n_rows; slot += ploidy[row++]) {
        const int32_t last = slot + ploidy[row] - 1;
        const int32_t sum = pg_bit(alleles, slot) + (last > slot && pg_bit(alleles, last));
        *count++ = pg_bit(called, slot) && pg_bit(called, last) ? sum : NA_INTEGER;
      }
    }
    pg_progress(job, (double)first / source->n_snps);
  }
  UNPROTECT(1);
  return counts;
}

/* Copies a source into its bytes of each record, counting the other allele where `swapped`. */
static void copy_source(pg_job *job, const pg_source *source, const int32_t *swapped, uint8_t *to,
                        int64_t plane_bytes) {
  pg_cursor *cursor = pg_cursor_open(job, source, SNPS_PER_READ);
  const size_t n_bytes = (size_t)PG_CEIL_DIV(source->n_slots, 8);
  for (int32_t first = 0; cursor != NULL && first < source->n_snps; first += SNPS_PER_READ) {
    pg_block *block = pg_cursor_read(cursor, first, PG_MIN(SNPS_PER_READ, source->n_snps - first));
    if (block == NULL) return;
    for (int64_t snp = 0; snp < block->n_snps; snp++, to += 2 * plane_bytes) {
      uint64_t *alleles = block->alleles + snp * block->words;
      uint64_t *called = block->called + snp * block->words;
      for (int32_t word = 0; word < block->words; word++) {
        if (swapped[first + snp]) alleles[word] ^= called[word];
        alleles[word] = pg_load_u64((const uint8_t *)&alleles[word]); /* to lowest byte first */
        called[word] = pg_load_u64((const uint8_t *)&called[word]);
      }
      memcpy(to, alleles, n_bytes);
      memcpy(to + plane_bytes, called, n_bytes);
    }
    pg_progress(job, (double)first / source->n_snps);
  }
}

/* Sources with the same SNPs side by side, as PG_CODEC_PLANES. Each starts on a whole byte. */
PG_ROUTINE(join_sources) {
  SEXP parts = pg_vector(args, "parts", VECSXP, PG_ANY_LENGTH);
  const int64_t n_snps = pg_integer(args, "n_snps"), plane_bytes = pg_integer(args, "plane_bytes");
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, 2 * plane_bytes * n_snps));
  for (int64_t i = 0, start = 0; i < Rf_xlength(parts) && !pg_failed(job); i++) {
    const pg_source *source = pg_source_from(job, VECTOR_ELT(parts, i));
    if (source == NULL) break;
    const int64_t end = start + PG_CEIL_DIV(source->n_slots, 8);
    if (end > plane_bytes || source->n_snps != n_snps) Rf_error("The sources do not line up.");
    copy_source(job, source, pg_integers(VECTOR_ELT(parts, i), "swapped", n_snps),
                RAW(bytes) + start, plane_bytes);
    start = end;
  }
  UNPROTECT(1);
  return bytes;
}
