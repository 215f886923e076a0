/* What the FORMAT fields beside GT say about a record's calls: whether to trust them, and how far
 * their phase reaches. A record without those fields costs nothing here. */
#ifndef PG_IO_VCF_FIELDS_H
#define PG_IO_VCF_FIELDS_H

#include "io/vcf_record.h"

/* A least value of 0 keeps every call, as does a missing value. */
typedef struct {
  double min_depth, min_quality, min_probability; /* DP; GQ; the called genotype's GP */
  bool needs_reads; /* an unphased 0/0 with DP 0 is missing, unless DS shows that it is imputed */
} pg_vcf_filters;

/* Sets the parser's calls that fail to missing, and adds their number to `n_failed`. False after
 * pg_vcf_reject(). */
bool pg_vcf_filter_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site,
                         const pg_vcf_filters *filters, int64_t *n_failed);

/* A phased heterozygote's sample, and checksums of its chromosome and its PS. */
typedef struct {
  uint32_t sample, chromosome, set;
} pg_phase_set;

/* Appends one for each phased heterozygote, if the record has PS. False with the job failed. */
bool pg_vcf_list_phase_sets(pg_job *job, const pg_vcf_parser *parser, const pg_vcf_site *site,
                            pg_buffer *sets);

/* Takes those lists in the file's order, and sets PG_CALL_SPLIT in `seen` for each sample that
 * changes its set within a chromosome. `latest` has one for each sample, zeroed at first. */
void pg_vcf_follow_phase_sets(const pg_buffer *sets, pg_phase_set *latest, uint8_t *seen);

#endif
