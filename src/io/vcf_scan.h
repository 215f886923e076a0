/* Walks the records of a VCF or BCF file. While threads inflate one batch of the file they parse
 * the batch before it, in slices of whole records; the slices are then collected in order. */
#ifndef PG_IO_VCF_SCAN_H
#define PG_IO_VCF_SCAN_H

#include "io/byte_stream.h"

/* Fuzzers lower this, so that short inputs span slices and batches. */
#ifndef PG_VCF_SLICE_BYTES
#define PG_VCF_SLICE_BYTES (1 << 19)
#endif

enum { PG_VCF_MAX_SAMPLES = 5000000, PG_VCF_MAX_LINE = 1 << 28 };

typedef struct {
  const uint8_t *start, *end;
} pg_span;

typedef struct {
  pg_job *job;
  const char *path;
  pg_stream *stream;
  bool binary;
  int32_t n_samples, n_slices;
  pg_buffer batch; /* until the scan, it starts with the header */
  pg_span header;  /* its text, without the last line break */
  int64_t batch_used, n_lines;
} pg_vcf;

typedef struct {
  int32_t index;
  pg_span rest;
  bool lacks_line_break;
  int64_t n_lines;
  char problem[400];
} pg_vcf_slice;

typedef struct {
  /* Takes one record, a line without its break or a whole BCF record. Runs on any thread. */
  bool (*parse)(void *context, pg_vcf_slice *slice, pg_span record);
  /* Takes what was parsed from a slice. Runs outside parallel regions, in the file's order. */
  bool (*collect)(void *context, int32_t slice_index);
  void *context;
} pg_vcf_visitor;

/* Reads the header. NULL with the job failed. */
pg_vcf *pg_vcf_open(pg_job *job, const char *path);

/* Shows the visitor every record after the header. False, with the job failed, if the file is
 * damaged or the visitor rejects a record; the error names its line. */
bool pg_vcf_scan(pg_vcf *vcf, pg_vcf_visitor visitor);

/* Says what is wrong with the slice's current record, and returns false. */
bool pg_vcf_reject(pg_vcf_slice *slice, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline int64_t pg_span_size(pg_span span) {
  return span.end - span.start;
}

static inline bool pg_spans_match(pg_span a, pg_span b) {
  return pg_span_size(a) == pg_span_size(b) &&
         memcmp(a.start, b.start, (size_t)pg_span_size(b)) == 0;
}

static inline pg_span pg_span_of(const char *text) {
  return (pg_span){(const uint8_t *)text, (const uint8_t *)text + strlen(text)};
}

static inline bool pg_span_is(pg_span span, const char *text) {
  return pg_spans_match(span, pg_span_of(text));
}

/* Takes what precedes the next `separator` from `rest`, or else all of it. */
static inline pg_span pg_span_take(pg_span *rest, uint8_t separator) {
  const uint8_t *found = memchr(rest->start, separator, (size_t)pg_span_size(*rest));
  const pg_span taken = {rest->start, found == NULL ? rest->end : found};
  rest->start = found == NULL ? rest->end : found + 1;
  return taken;
}

#endif
