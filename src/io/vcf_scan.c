#include "io/vcf_scan.h"

#include <stdarg.h>
#include <stdio.h>

enum { SLICES_PER_THREAD = 4, MAX_SLICES = 128, BCF_PREAMBLE = 9, BCF_LENGTHS = 8 };

bool pg_vcf_reject(pg_vcf_slice *slice, const char *format, ...) {
  va_list values;
  va_start(values, format);
  (void)vsnprintf(slice->problem, sizeof slice->problem, format, values);
  va_end(values);
  return false;
}

static bool fail_at(const pg_vcf *vcf, pg_status status, int64_t line, const char *problem) {
  return pg_fail(vcf->job, status, "Can't read '%s' at %s %.0f: %s", vcf->path,
                 vcf->binary ? "record" : "line", (double)line, problem);
}

static bool fail_header(const pg_vcf *vcf, pg_status status, const char *problem) {
  return pg_fail(vcf->job, status, "Can't read '%s': %s", vcf->path, problem);
}

/* Also of trailing blanks, which editors leave. */
static pg_span without_line_break(pg_span line) {
  while (line.end > line.start &&
         (line.end[-1] == '\r' || line.end[-1] == '\t' || line.end[-1] == ' '))
    line.end--;
  return line;
}

static pg_span unused(const pg_vcf *vcf) {
  return (pg_span){vcf->batch.bytes + vcf->batch_used, vcf->batch.bytes + vcf->batch.size};
}

/* False at the end of the file, or with the job failed. */
static bool extend_header(pg_vcf *vcf) {
  if (vcf->batch.size > PG_VCF_MAX_LINE)
    return fail_header(vcf, PG_ERROR_LIMIT, "its header is past the limit of 256 MB.");
  const int64_t size = PG_MAX(PG_VCF_SLICE_BYTES / 8, vcf->batch.size / 8);
  return pg_stream_append(vcf->stream, &vcf->batch, size);
}

static bool has_bytes(pg_vcf *vcf, int64_t size) {
  while (vcf->batch.size < size) {
    if (!extend_header(vcf)) return false;
  }
  return true;
}

static bool starts_with(pg_span span, const char *text) {
  return pg_span_size(span) >= (int64_t)strlen(text) && memcmp(span.start, text, strlen(text)) == 0;
}

static bool read_bcf_header(pg_vcf *vcf) {
  if (vcf->batch.bytes[3] != 2)
    return fail_header(vcf, PG_ERROR_FORMAT, "it is not BCF version 2. Convert it to VCF.");
  vcf->batch_used = BCF_PREAMBLE + (int64_t)pg_load_u32(vcf->batch.bytes + 5);
  if (vcf->batch_used > PG_VCF_MAX_LINE || !has_bytes(vcf, vcf->batch_used))
    return fail_header(vcf, PG_ERROR_FORMAT, "its header is cut short. Copy or download it again.");
  pg_span text = {vcf->batch.bytes + BCF_PREAMBLE, vcf->batch.bytes + vcf->batch_used};
  vcf->header = pg_span_take(&text, '\0');
  if (pg_span_size(vcf->header) > 0 && vcf->header.end[-1] == '\n') vcf->header.end--;
  return true;
}

static bool read_text_header(pg_vcf *vcf) {
  const int64_t start = vcf->batch_used = starts_with(unused(vcf), "\xef\xbb\xbf") ? 3 : 0;
  while (has_bytes(vcf, vcf->batch_used + 1)) {
    pg_span rest = unused(vcf);
    if (strchr("#\r\n", *rest.start) == NULL || *rest.start == '\0') break;
    const pg_span line = pg_span_take(&rest, '\n');
    if (line.end == rest.end) {
      if (extend_header(vcf)) continue;
      if (pg_failed(vcf->job)) return false;
      rest = unused(vcf); /* the batch may have moved */
      rest.start = rest.end;
    }
    const bool is_last = starts_with(unused(vcf), "#CHROM");
    vcf->n_lines++;
    vcf->batch_used = rest.start - vcf->batch.bytes;
    if (!is_last) continue;
    vcf->header = (pg_span){vcf->batch.bytes + start, rest.start - (rest.start[-1] == '\n')};
    return true;
  }
  return fail_header(vcf, PG_ERROR_FORMAT,
                     "it has no #CHROM line before its records, so it is truncated or is no VCF. "
                     "VCF and BCF can be plain, or compressed by gzip or bgzip.");
}

static bool count_samples(pg_vcf *vcf) {
  vcf->header = without_line_break(vcf->header);
  int64_t n_columns = 1;
  const uint8_t *at = vcf->header.end;
  for (; at > vcf->header.start && at[-1] != '\n'; at--)
    n_columns += at[-1] == '\t';
  if (!starts_with((pg_span){at, vcf->header.end}, "#CHROM\t") ||
      memchr(vcf->header.start, '\0', (size_t)pg_span_size(vcf->header)) != NULL)
    return fail_header(vcf, PG_ERROR_FORMAT, "its #CHROM line must be text, separated by tabs.");
  if (n_columns < 10)
    return fail_header(vcf, PG_ERROR_FORMAT, "it has no samples. Use a file with genotypes.");
  if (n_columns - 9 > PG_VCF_MAX_SAMPLES)
    return fail_header(vcf, PG_ERROR_LIMIT, "it is past the limit of 5 million samples. Split it.");
  vcf->n_samples = (int32_t)(n_columns - 9);
  return true;
}

pg_vcf *pg_vcf_open(pg_job *job, const char *path) {
  pg_vcf *vcf = PG_NEW(job, pg_vcf, 1);
  pg_stream *stream = pg_stream_open(job, path);
  if (vcf == NULL || stream == NULL) return NULL;
  *vcf = (pg_vcf){.job = job, .path = path, .stream = stream};
  vcf->n_slices = PG_MIN(SLICES_PER_THREAD * job->threads, MAX_SLICES);
  vcf->binary = has_bytes(vcf, BCF_PREAMBLE) && starts_with(unused(vcf), "BCF");
  if (pg_failed(job)) return NULL;
  return (vcf->binary ? read_bcf_header(vcf) : read_text_header(vcf)) && count_samples(vcf) ? vcf
                                                                                            : NULL;
}

static int64_t bcf_record_size(const uint8_t *record) {
  return BCF_LENGTHS + (int64_t)pg_load_u32(record) + pg_load_u32(record + 4);
}

/* The end of the record that reaches `size` bytes into `rest`, or else of the last whole one. */
static const uint8_t *slice_end(const pg_vcf *vcf, pg_span rest, int64_t size) {
  const uint8_t *at = rest.start, *goal = rest.start + PG_MIN(size, pg_span_size(rest));
  if (vcf->binary) {
    while (at < goal && rest.end - at >= BCF_LENGTHS && bcf_record_size(at) <= rest.end - at)
      at += bcf_record_size(at);
    return at;
  }
  at = memchr(goal, '\n', (size_t)(rest.end - goal));
  if (at != NULL) return at + 1;
  while (goal > rest.start && goal[-1] != '\n')
    goal--;
  return goal;
}

/* Returns the start of a record that the next batch must complete. */
static pg_span cut_slices(const pg_vcf *vcf, pg_vcf_slice *slices) {
  pg_span rest = unused(vcf);
  for (int32_t i = 0; i < vcf->n_slices; i++) {
    const uint8_t *end = slice_end(vcf, rest, pg_span_size(rest) / (vcf->n_slices - i));
    slices[i].index = i;
    slices[i].rest = (pg_span){rest.start, end};
    slices[i].n_lines = 0;
    rest.start = end;
  }
  return rest;
}

static void parse_slice(const pg_vcf *vcf, pg_vcf_visitor visitor, pg_vcf_slice *slice) {
  while (pg_span_size(slice->rest) > 0) {
    pg_span record = slice->rest;
    if (vcf->binary) {
      record.end = slice->rest.start += bcf_record_size(record.start);
    } else {
      record = without_line_break(pg_span_take(&slice->rest, '\n'));
    }
    slice->n_lines++;
    if (pg_span_size(record) > 0 && !visitor.parse(visitor.context, slice, record)) return;
  }
}

static bool collect_slice(pg_vcf *vcf, pg_vcf_visitor visitor, const pg_vcf_slice *slice) {
  vcf->n_lines += slice->n_lines;
  if (slice->problem[0] != '\0') return fail_at(vcf, PG_ERROR_FORMAT, vcf->n_lines, slice->problem);
  return !pg_failed(vcf->job) && visitor.collect(visitor.context, slice->index);
}

/* The first task goes first, since without BGZF it is the only one, and long. */
static void run_round(const pg_vcf *vcf, pg_vcf_visitor visitor, pg_vcf_slice *slices,
                      int32_t n_stream_tasks) {
  const int32_t n_tasks = vcf->n_slices + PG_MAX(n_stream_tasks, 1);
  PG_OMP(parallel for schedule(dynamic) num_threads(pg_threads(vcf->job, n_tasks)))
  for (int32_t task = 0; task < n_tasks; task++) {
    if (task >= 1 && task <= vcf->n_slices) {
      parse_slice(vcf, visitor, &slices[task - 1]);
    } else if (n_stream_tasks > 0) {
      pg_stream_run(vcf->stream, PG_MAX(task - vcf->n_slices, 0));
    }
  }
}

static bool scan_last_line(pg_vcf *vcf, pg_vcf_visitor visitor) {
  if (vcf->binary) {
    return fail_at(vcf, PG_ERROR_FORMAT, vcf->n_lines + 1,
                   "the file is truncated. Copy or download it again.");
  }
  if (!pg_buffer_append(vcf->job, &vcf->batch, "\n", 1)) return false;
  pg_vcf_slice slice = {.rest = unused(vcf), .lacks_line_break = true};
  parse_slice(vcf, visitor, &slice);
  return collect_slice(vcf, visitor, &slice);
}

bool pg_vcf_scan(pg_vcf *vcf, pg_vcf_visitor visitor) {
  pg_job *job = vcf->job;
  pg_vcf_slice *slices = PG_NEW(job, pg_vcf_slice, vcf->n_slices);
  if (slices == NULL) return false;
  const int64_t slice_bytes = PG_MAX(PG_VCF_SLICE_BYTES, 4 * (int64_t)vcf->n_samples);
  const int64_t batch_bytes = PG_MIN(slice_bytes * vcf->n_slices, PG_VCF_MAX_LINE / 4);
  pg_buffer next = {0};
  for (int32_t n_stream_tasks = 1; n_stream_tasks > 0;) {
    const pg_span partial = cut_slices(vcf, slices);
    const bool too_long = pg_span_size(partial) > PG_VCF_MAX_LINE;
    next.size = 0;
    if (!too_long && !pg_buffer_append(job, &next, partial.start, pg_span_size(partial)))
      return false;
    const int64_t size = PG_MAX(batch_bytes, PG_MIN(next.size, PG_VCF_MAX_LINE - next.size));
    n_stream_tasks = too_long ? 0 : pg_stream_plan(vcf->stream, &next, size);
    run_round(vcf, visitor, slices, n_stream_tasks);
    for (int32_t i = 0; i < vcf->n_slices; i++) {
      if (!collect_slice(vcf, visitor, &slices[i])) return false;
    }
    if (too_long) {
      return fail_at(vcf, PG_ERROR_LIMIT, vcf->n_lines + 1,
                     "it is past the limit of 256 MB. Remove fields other than GT, or samples.");
    }
    const pg_buffer parsed = vcf->batch;
    vcf->batch = next;
    vcf->batch_used = 0;
    next = parsed;
    pg_progress(job, pg_stream_fraction(vcf->stream));
  }
  return vcf->batch.size == 0 || scan_last_line(vcf, visitor);
}
