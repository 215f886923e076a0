/* The SNP table of a file set: .bim, .pvar or .snp, plain or gzipped. */
#ifndef PG_SNP_FILE_H
#define PG_SNP_FILE_H

#include "base/job.h"

typedef struct {
  int64_t n_snps, text_bytes;
  double *cm, *pos; /* NaN where the file has none */
  /* Per SNP, from text + starts[snp]: chromosome, id, counted allele and other allele, each ended
   * by a zero byte, and empty if unknown. Doubles, as R has no wider integer. */
  char *text;
  double *starts;
  uint32_t id_hash; /* as in the header of a packed .geno file */
} pg_snp_table;

/* Sets upper bounds on n_snps and text_bytes, for the caller to allocate by. */
bool pg_snp_file_measure(pg_job *job, const char *path, pg_snp_table *table);

/* Fills the table's arrays, and sets the true sizes. `id_first` is the column order of .snp. */
bool pg_snp_file_parse(pg_job *job, const char *path, bool id_first, pg_snp_table *table);

/* The hash of a list of ids, which starts at 0, after one more id. */
uint32_t pg_hash_id(uint32_t list_hash, const char *id, size_t length);

#endif
