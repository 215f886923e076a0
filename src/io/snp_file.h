/* The SNP table of a file set: .bim, .pvar or .snp, plain or gzipped. */
#ifndef PG_SNP_FILE_H
#define PG_SNP_FILE_H

#include "io/byte_buffer.h"

/* Zero it and set `unknown`. */
typedef struct {
  double unknown; /* stands for a number that the file does not give */
  int64_t n_snps;
  /* Per SNP, from starts[snp]: chromosome, id, counted allele and other allele, each ended by a
   * zero byte, and empty if unknown. */
  pg_buffer text;
  pg_buffer starts, cm, pos; /* doubles, as R has no wider integer */
  uint32_t id_hash;          /* of a .snp file, as in the header of a packed .geno file */
} pg_snp_table;

/* `id_first` is the column order of .snp. */
bool pg_snp_file_read(pg_job *job, const char *path, bool id_first, pg_snp_table *table);

/* Appends `n` SNPs to `text` and `starts`, from a column for each of the four labels. */
bool pg_snp_table_add_labels(pg_job *job, pg_snp_table *table, const char **const *columns,
                             int64_t n);

/* The hash of one id, and that of a list of ids, which starts at 0, after one more. */
uint32_t pg_hash_id(const char *id, size_t length);
static inline uint32_t pg_hash_list(uint32_t list_hash, uint32_t id_hash) {
  return (17 * list_hash) ^ id_hash;
}

#endif
