/* A table of SNPs that grows in its owner's memory. Touching fresh memory costs more than parsing
 * into it, so a table is copied only if it outgrows what was foreseen. */
#ifndef PG_IO_SNP_TABLE_H
#define PG_IO_SNP_TABLE_H

#include "base/job.h"

enum { PG_SNP_LABELS = 4 };

/* Zero it and set the first four members. */
typedef struct pg_snp_table pg_snp_table;
struct pg_snp_table {
  /* Points the arrays at `snp_room` numbers and `text_room` bytes, with what they held. It is
   * called outside parallel regions, and does not return if it fails. */
  void (*resize)(pg_snp_table *table);
  void *owner;
  double unknown;     /* stands for a number that is not given */
  int64_t n_expected; /* a guess, or 0 */

  int64_t n_snps, text_bytes, snp_room, text_room;
  /* Per SNP, from starts[snp]: chromosome, id, counted allele and other allele, each ended by a
   * zero byte, and empty if unknown. Doubles, as R has no wider integer. */
  char *text;
  double *starts, *cm, *pos;
  bool has_symbolic; /* whether pg_snp_file_read() met a symbolic allele */
};

/* Lengthens the table by SNPs for the caller to fill in. It then has this `share` of the whole. */
void pg_snp_table_extend(pg_snp_table *table, int64_t n_snps, int64_t text_bytes, double share);

/* Appends `n` SNPs, from a column for each label. */
void pg_snp_table_append(pg_snp_table *table, const char **const *labels, const double *cm,
                         const double *pos, int64_t n);

/* Cuts the arrays of numbers to their length. */
void pg_snp_table_finish(pg_snp_table *table);

/* Label number `field`, from 0, of the SNP whose labels begin at `start` in `text`. */
static inline const char *pg_snp_label(const void *text, double start, int32_t field) {
  const char *label = (const char *)text + (int64_t)start;
  for (; field > 0; label++)
    field -= *label == '\0';
  return label;
}

/* Sets `flags` to 1 for each SNP that has a symbolic allele, and to 0 for the others. */
void pg_flag_symbolic(const pg_snp_table *table, int32_t *flags);

/* Whether two columns of `n` labels spell the same. */
bool pg_same_labels(const char *const *x, const char *const *y, int64_t n);

#endif
