/* The genotypes of a VCF or BCF file, as packed records and a table of sites. */
#ifndef PG_VCF_GENOTYPES_H
#define PG_VCF_GENOTYPES_H

#include "io/store_packer.h"
#include "io/vcf_scan.h"

typedef enum {
  PG_VCF_MULTIALLELIC,
  PG_VCF_SYMBOLIC,
  PG_VCF_NO_GENOTYPES,
  PG_VCF_N_REASONS
} pg_vcf_reason;

typedef struct {
  int64_t n_snps, n_dropped[PG_VCF_N_REASONS];
  /* For each SNP four C strings, empty where unknown: CHROM (in BCF, its number), ID, ALT, REF. */
  pg_buffer labels;
  pg_buffer starts, positions; /* doubles: where each SNP's labels start, and its POS */
} pg_vcf_sites;

/* `gt_key` is the number of GT in a BCF header. `seen` gets the OR of each sample's calls. */
bool pg_vcf_read_genotypes(pg_vcf *vcf, int32_t gt_key, pg_store_sink sink, pg_vcf_sites *sites,
                           uint8_t *seen);

#endif
