/* One record of VCF text or of BCF: first its site, then, if wanted, its calls. */
#ifndef PG_VCF_RECORD_H
#define PG_VCF_RECORD_H

#include "io/text_number.h"
#include "io/vcf_calls.h"
#include "io/vcf_scan.h"

typedef struct {
  pg_span chr, id, ref, alt; /* BCF has no `chr`; `alt` may be only the first of several */
  int32_t contig;            /* BCF's number for the chromosome */
  int64_t pos;
  bool multiallelic, has_genotypes;
  pg_span format;               /* text only */
  int32_t gt_field;             /* text only: GT's place in `format` */
  pg_span samples;              /* text: the sample columns; BCF: the values of GT */
  int32_t ploidy, allele_bytes; /* BCF only: the shape of those values */
} pg_vcf_site;

/* One thread's work space. Each array has an element per sample, and slack. */
typedef struct {
  pg_simd simd;
  int32_t n_samples;
  uint8_t *calls;
  uint32_t *cells, *starts;
} pg_vcf_parser;

/* Each returns false after pg_vcf_reject(). */
bool pg_vcf_text_site(pg_vcf_slice *slice, pg_span line, pg_vcf_site *site);
bool pg_vcf_text_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site);
bool pg_bcf_site(pg_vcf_slice *slice, pg_span record, int32_t n_samples, int32_t gt_key,
                 pg_vcf_site *site);
bool pg_bcf_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site);

/* Finds where each sample's column starts in `samples`. `starts` needs PG_BUFFER_SLACK. */
bool pg_vcf_find_columns(pg_vcf_slice *slice, pg_span samples, int32_t n_samples, uint32_t *starts);

/* The place of `key` among the keys of FORMAT, or -1. */
int32_t pg_vcf_field_index(pg_span format, const char *key);

/* The call for up to two allele indices, with -1 for missing, or false after pg_vcf_reject(). */
bool pg_vcf_call_of(pg_vcf_slice *slice, int32_t sample, const int32_t *alleles, int32_t ploidy,
                    bool phased, uint8_t *call);

#endif
