/* The genotypes of a VCF or BCF file, as packed records and a table of sites. */
#ifndef PG_IO_VCF_GENOTYPES_H
#define PG_IO_VCF_GENOTYPES_H

#include "io/store_packer.h"
#include "io/vcf_fields.h"

typedef enum {
  PG_VCF_MULTIALLELIC,
  PG_VCF_SYMBOLIC,
  PG_VCF_NO_GENOTYPES,
  PG_VCF_NO_ALT, /* ALT is "." and yet a sample has it */
  PG_VCF_N_REASONS
} pg_vcf_reason;

typedef struct {
  int64_t n_snps, n_dropped[PG_VCF_N_REASONS];
  int64_t n_failed; /* calls that the filters set to missing */
  uint32_t keys;    /* bit k says whether any record has the pg_vcf_key k */
  /* For each SNP four C strings, empty where unknown: CHROM (in BCF, its number), ID, ALT, REF. */
  pg_buffer labels;
  pg_buffer starts, positions; /* doubles: where each SNP's labels start, and its POS */
} pg_vcf_sites;

typedef struct {
  int32_t keys[PG_VCF_N_KEYS]; /* their numbers in a BCF header; negative for those it lacks */
  pg_vcf_filters filters;
  bool two_is_missing; /* as Gnomix writes a missing allele */
} pg_vcf_options;

/* `seen` gets the OR of each sample's calls, and PG_CALL_SPLIT. */
bool pg_vcf_read_genotypes(pg_vcf *vcf, const pg_vcf_options *options, pg_store_sink sink,
                           pg_vcf_sites *sites, uint8_t *seen);

#endif
