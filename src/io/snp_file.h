/* The SNP table of a file set, plain or gzipped. A title or header above the SNPs is skipped. */
#ifndef PG_IO_SNP_FILE_H
#define PG_IO_SNP_FILE_H

#include "io/snp_table.h"

typedef enum {
  PG_SNPS_BIM, /* or .pvar, whose header names its columns */
  PG_SNPS_SNP,
  PG_SNPS_MAP /* or .pedsnp: as a .bim, but it may lack the alleles */
} pg_snp_format;

/* `id_hash` is set only for a .snp file, as in the header of a packed .geno file. */
bool pg_snp_file_read(pg_job *job, const char *path, pg_snp_format format, pg_snp_table *table,
                      uint32_t *id_hash);

/* The hash of one id, and that of a list of ids, which starts at 0, after one more. */
uint32_t pg_hash_id(const char *id, size_t length);
static inline uint32_t pg_hash_list(uint32_t list_hash, uint32_t id_hash) {
  return (17 * list_hash) ^ id_hash;
}

#endif
