/* Haplotypes as text, a line per SNP and a character per allele: Beagle 3 and RFMix 1. */
#ifndef PG_IO_ALLELE_TEXT_H
#define PG_IO_ALLELE_TEXT_H

#include "io/text_lines.h"

/* The files hold the same SNPs for different haplotypes, and are read side by side. */
typedef struct {
  int32_t n_files;
  pg_lines **files;
  const int32_t *n_haplotypes; /* by file */
  bool has_markers;            /* lines of SNPs start with "M" and an id; others are skipped */
  int32_t n_snps;
  pg_buffer records; /* as PG_CODEC_PLANES */
  pg_buffer alleles; /* by SNP, the counted allele and the other one; NUL if not seen */
  pg_buffer ids;     /* each ends in NUL */
} pg_allele_text;

/* Fills `text` from `n_snps` on, which must start as zeros, by reading its open files to their
 * ends. False, with the job failed, if a line is malformed or the files disagree. */
bool pg_allele_text_read(pg_job *job, pg_allele_text *text);

#endif
