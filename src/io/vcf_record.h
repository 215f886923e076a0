/* One record of VCF text or of BCF: first its site, then, if wanted, its calls. */
#ifndef PG_IO_VCF_RECORD_H
#define PG_IO_VCF_RECORD_H

#include "io/text_number.h"
#include "io/vcf_calls.h"
#include "io/vcf_scan.h"

/* The FORMAT fields that are read. */
typedef enum {
  PG_VCF_GT,
  PG_VCF_DP,
  PG_VCF_GQ,
  PG_VCF_GP,
  PG_VCF_PS,
  PG_VCF_DS,
  PG_VCF_N_KEYS
} pg_vcf_key;
extern const char *const pg_vcf_key_names[PG_VCF_N_KEYS];

typedef struct {
  int32_t place;              /* among the record's FORMAT fields, or -1 */
  int32_t type, width, count; /* BCF only: each sample has `count` values of `width` bytes */
  const uint8_t *values;      /* BCF only */
} pg_vcf_field;

typedef struct {
  pg_span chr, id, ref, alt; /* BCF has no `chr`; `alt` may be only the first of several */
  int32_t contig;            /* BCF's number for the chromosome */
  int64_t pos;
  bool binary, multiallelic;
  pg_span format, samples; /* text only */
  pg_vcf_field fields[PG_VCF_N_KEYS];
  int32_t unlisted_as; /* set by the caller: an allele past 1 is read as -1, 1, or 2 for an error */
} pg_vcf_site;

/* One thread's work space. Each array has an element per sample, and slack. */
typedef struct {
  pg_simd simd;
  int32_t n_samples;
  uint8_t *calls;
  uint32_t *cells, *starts;
} pg_vcf_parser;

/* Each returns false after pg_vcf_reject(). `keys` has the number of each pg_vcf_key in the header.
 */
bool pg_vcf_text_site(pg_vcf_slice *slice, pg_span line, pg_vcf_site *site);
bool pg_vcf_text_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site);
bool pg_bcf_site(pg_vcf_slice *slice, pg_span record, int32_t n_samples, const int32_t *keys,
                 pg_vcf_site *site);
bool pg_bcf_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site);

/* The rest of a record, once its calls are read. The field must be there. */

/* Takes up to `room` of a sample's numbers, with NaN for a missing one. Returns how many, or -1 if
 * the field holds something else. */
int32_t pg_vcf_text_numbers(const pg_vcf_parser *parser, const pg_vcf_site *site, pg_vcf_key key,
                            int32_t sample, double *numbers, int32_t room);
int32_t pg_bcf_numbers(const pg_vcf_field *field, int32_t sample, double *numbers, int32_t room);

/* A sample's text in a field; empty if it is left out. */
pg_span pg_vcf_text_field(const pg_vcf_parser *parser, const pg_vcf_site *site, int32_t place,
                          int32_t sample);
/* Likewise in BCF. */
pg_span pg_bcf_text(const pg_vcf_field *field, int32_t sample);

/* Sets each unphased reference call whose DP is 0 to missing, and returns how many. */
int32_t pg_vcf_text_drop_unread(const pg_vcf_parser *parser, const pg_vcf_site *site);
int32_t pg_bcf_drop_unread(const pg_vcf_parser *parser, const pg_vcf_site *site);

/* Finds where each sample's column starts in `samples`. `starts` needs PG_BUFFER_SLACK. */
bool pg_vcf_find_columns(pg_vcf_slice *slice, pg_span samples, int32_t n_samples, uint32_t *starts);

/* The place of `key` among the keys of FORMAT, or -1. */
int32_t pg_vcf_field_index(pg_span format, const char *key);

/* The call for up to two allele indices, with -1 for missing, or false after pg_vcf_reject(). */
bool pg_vcf_call_of(pg_vcf_slice *slice, const pg_vcf_site *site, int32_t sample, int32_t *alleles,
                    int32_t ploidy, bool phased, uint8_t *call);

#endif
