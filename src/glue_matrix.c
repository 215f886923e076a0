/* Between R's matrices of allele counts and packed genotypes. */
#include <string.h>

#include "glue.h"

enum { SNPS_PER_READ = 256 };

static void set_bit(uint8_t *bytes, int64_t index) {
  bytes[index / 8] |= (uint8_t)(1U << (index % 8));
}

PG_ROUTINE(pack_matrix) {
  SEXP counts = pg_vector(args, "counts", INTSXP, PG_ANY_LENGTH);
  const int64_t n_rows = Rf_nrows(counts), n_snps = Rf_ncols(counts);
  const int32_t ploidy = pg_integer(args, "ploidy");
  const int64_t plane_bytes = PG_CEIL_DIV(n_rows * ploidy, 8);
  SEXP packed = PROTECT(Rf_allocVector(RAWSXP, 2 * plane_bytes * n_snps));
  memset(RAW(packed), 0, (size_t)Rf_xlength(packed));
  for (int64_t snp = 0; snp < n_snps; snp++) {
    uint8_t *alleles = RAW(packed) + 2 * plane_bytes * snp;
    const int32_t *count = INTEGER(counts) + n_rows * snp;
    for (int64_t row = 0; row < n_rows; row++) {
      for (int32_t copy = 0; copy < ploidy && count[row] != NA_INTEGER; copy++) {
        set_bit(alleles + plane_bytes, row * ploidy + copy);
        if (copy < count[row]) set_bit(alleles, row * ploidy + copy);
      }
    }
    if (snp % SNPS_PER_READ == 0) pg_progress(job, (double)snp / (double)n_snps);
  }
  UNPROTECT(1);
  return packed;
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
