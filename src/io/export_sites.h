/* A SNP as a line of a .bim or .snp file, or as the fixed columns of a VCF record. */
#ifndef PG_IO_EXPORT_SITES_H
#define PG_IO_EXPORT_SITES_H

#include "io/byte_buffer.h"

/* By SNP. An unknown label is empty, and an unknown number NaN. */
typedef struct {
  const char **chr, **id, **a1, **a2;
  const double *cm, *pos;
} pg_export_sites;

/* Appends the SNP's line of a .bim file, or with `eigenstrat` of a .snp file. False with the job
 * failed. */
bool pg_append_snp_line(pg_job *job, const pg_export_sites *sites, int32_t snp, bool eigenstrat,
                        pg_buffer *text);
/* Likewise its columns of a VCF record, from CHROM to FORMAT. */
bool pg_append_vcf_site(pg_job *job, const pg_export_sites *sites, int32_t snp, pg_buffer *text);

#endif
