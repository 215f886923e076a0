/* The SNP table of a file set: .bim, .pvar or .snp, plain or gzipped. */
#ifndef PG_SNP_FILE_H
#define PG_SNP_FILE_H

#include "io/snp_table.h"

/* `id_first` is the column order of .snp. Only then is `id_hash` set, as in the header of a packed
 * .geno file. */
bool pg_snp_file_read(pg_job *job, const char *path, bool id_first, pg_snp_table *table,
                      uint32_t *id_hash);

/* The hash of one id, and that of a list of ids, which starts at 0, after one more. */
uint32_t pg_hash_id(const char *id, size_t length);
static inline uint32_t pg_hash_list(uint32_t list_hash, uint32_t id_hash) {
  return (17 * list_hash) ^ id_hash;
}

#endif
