/* PLINK's .ped text, plain or gzipped: for each sample a line of six fields, and then two alleles
 * for each SNP. */
#ifndef PG_IO_PED_H
#define PG_IO_PED_H

#include "io/store_packer.h"

enum { PG_PED_FIELDS = 6 };

typedef struct {
  const char *path;
  int32_t n_snps;
  /* By SNP, the counted allele and the other one. The caller gives those of the SNP table, empty
   * where it has none, and gets them completed, to last as long as the job. Where the table has
   * neither, the rarer is counted. */
  const char **alleles[2];
  int32_t *multiallelic; /* by SNP; set where there is a third allele, whose record means nothing */
  int32_t n_samples;
  pg_buffer pedigree; /* the first PG_PED_FIELDS fields of each sample, each ended by a zero byte */
} pg_ped;

/* Hands `sink` a PG_CODEC_PACKED record for each SNP, once `n_samples` is known. Until then every
 * genotype is held, in two bits. */
bool pg_ped_read(pg_job *job, pg_ped *ped, pg_store_sink sink);

#endif
