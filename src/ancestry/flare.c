#include "ancestry/flare.h"

#include "ancestry/posterior.h"
#include "io/vcf_record.h"

enum { MAX_FIELDS = 32 };

typedef struct {
  int16_t ancestry, permille;
} call;

typedef struct {
  int32_t slot;
  call to;
} change;

typedef struct {
  pg_span chr;
  int64_t pos, n_changes;
} marker;

/* A slice's first marker lists every slot as changed. */
typedef struct {
  _Alignas(64) pg_buffer markers;
  pg_buffer changes;
} parsed_slice;

typedef struct {
  uint32_t *starts;
  call *last;
} worker;

/* The places in FORMAT of AN1 and AN2, and of ANP1 and ANP2 or else -1. */
typedef struct {
  int32_t ancestry[2], posterior[2], n_fields;
} layout;

typedef struct {
  pg_vcf *vcf;
  int32_t n_ancestries;
  bool posteriors;
  worker *workers;
  parsed_slice *slices;
  pg_flare_calls *calls;
  pg_flare_run *open;      /* each slot's unfinished run */
  int64_t chr_offset;      /* of the current chromosome's name */
  int64_t pos, pos_before; /* of the current marker, and of the last one at a lower position */
} reader;

static bool ends_value(uint8_t byte) {
  return byte == ':' || byte == ',' || byte <= ' ';
}

static bool parse_ancestry(const uint8_t *at, int32_t n_ancestries, int16_t *ancestry) {
  *ancestry = -1;
  if (at == NULL || (*at == '.' && ends_value(at[1]))) return true;
  int32_t code = 0;
  for (const uint8_t *start = at; at == start || !ends_value(*at); at++) {
    code = code * 10 + (*at - '0');
    if (!pg_is_digit(*at) || code >= n_ancestries) return false;
  }
  *ancestry = (int16_t)code;
  return true;
}

static bool parse_posterior(const uint8_t *at, call *out) {
  if (at == NULL || out->ancestry < 0 || (*at == '.' && ends_value(at[1]))) return true;
  for (int32_t skipped = 0; skipped < out->ancestry; skipped++) {
    while (!ends_value(*at))
      at++;
    if (*at++ != ',') return false;
  }
  double probability = 0;
  const uint8_t *end = (const uint8_t *)pg_take_number((const char *)at, false, &probability);
  if (end == at || !ends_value(*end) || !pg_is_probability(probability)) return false;
  out->permille = pg_permille_step(probability);
  return true;
}

static bool parse_column(const reader *self, const layout *format, const uint8_t *at, call *pair) {
  const uint8_t *fields[MAX_FIELDS];
  int32_t n = 0;
  if (format->n_fields == 3 && !ends_value(at[0]) && at[1] == '|' && !ends_value(at[2]) &&
      at[3] == ':' && pg_is_digit(at[4]) && at[5] == ':') {
    for (; n < 3; n++) /* the column as FLARE writes it with up to ten ancestries */
      fields[n] = at + (n == 0 ? 0 : 2 * n + 2);
  }
  for (bool more = true; more && n < format->n_fields; more = *at++ == ':') {
    fields[n++] = at;
    while (*at != ':' && *at > ' ')
      at++;
  }
  for (int32_t side = 0; side < 2; side++) {
    const int32_t code = format->ancestry[side], posterior = format->posterior[side];
    pair[side].permille = -1;
    if (!parse_ancestry(code < n ? fields[code] : NULL, self->n_ancestries, &pair[side].ancestry) ||
        (posterior >= 0 && !parse_posterior(posterior < n ? fields[posterior] : NULL, &pair[side])))
      return false;
  }
  return true;
}

static bool find_layout(const reader *self, pg_span keys, layout *format) {
  format->n_fields = 0;
  for (int32_t side = 0; side < 2; side++) {
    format->ancestry[side] = pg_vcf_field_index(keys, side == 0 ? "AN1" : "AN2");
    format->posterior[side] =
        self->posteriors ? pg_vcf_field_index(keys, side == 0 ? "ANP1" : "ANP2") : -1;
    const int32_t last = PG_MAX(format->ancestry[side], format->posterior[side]);
    format->n_fields = PG_MAX(format->n_fields, last + 1);
  }
  return format->ancestry[0] >= 0 && format->ancestry[1] >= 0 && format->n_fields <= MAX_FIELDS;
}

static bool parse_record(void *context, pg_vcf_slice *slice, pg_span line) {
  const reader *self = context;
  pg_job *job = self->vcf->job;
  const int32_t n = self->vcf->n_samples;
  worker *mine = &self->workers[pg_thread_id()];
  if (mine->starts == NULL) {
    *mine = (worker){PG_NEW(job, uint32_t, n + PG_BUFFER_SLACK), PG_NEW(job, call, 2 * (int64_t)n)};
  }
  parsed_slice *parsed = &self->slices[slice->index];
  pg_vcf_site site;
  layout format;
  if (pg_failed(job) || !pg_vcf_text_site(slice, line, &site) ||
      !pg_vcf_find_columns(slice, site.samples, n, mine->starts))
    return false;
  if (!find_layout(self, site.format, &format))
    return pg_vcf_reject(slice, "FORMAT lacks AN1 or AN2. Use the .anc.vcf.gz file from FLARE.");
  if (slice->lacks_line_break)
    return pg_vcf_reject(slice,
                         "the file stops within this line, so it is truncated. Copy it again.");
  marker here = {site.chr, site.pos, 0};
  for (int32_t sample = 0; sample < n; sample++) {
    call pair[2];
    if (!parse_column(self, &format, site.samples.start + mine->starts[sample], pair)) {
      return pg_vcf_reject(slice,
                           "sample %d has an ancestry that ##ANCESTRY does not list, or a bad "
                           "posterior. The file is damaged: copy or write it again.",
                           sample + 1);
    }
    for (int32_t slot = 2 * sample; slot < 2 * sample + 2; slot++) {
      const change next = {slot, pair[slot % 2]};
      if (parsed->markers.size > 0 && memcmp(&next.to, &mine->last[slot], sizeof(call)) == 0)
        continue;
      mine->last[slot] = next.to;
      here.n_changes++;
      if (!pg_buffer_append(job, &parsed->changes, &next, sizeof next)) return false;
    }
  }
  return pg_buffer_append(job, &parsed->markers, &here, sizeof here);
}

/* Of markers at one position the last decides, so a run can turn out empty. */
static bool close_run(const reader *self, pg_flare_run run, int64_t end) {
  run.end = end;
  return end < run.start || pg_buffer_append(self->vcf->job, &self->calls->runs, &run, sizeof run);
}

static bool close_stretch(const reader *self) {
  for (int32_t slot = 0; slot < 2 * self->vcf->n_samples && self->calls->n_stretches > 0; slot++) {
    if (!close_run(self, self->open[slot], self->pos)) return false;
  }
  return true;
}

static bool move_to(reader *self, const marker *next) {
  pg_job *job = self->vcf->job;
  pg_buffer *names = &self->calls->chromosomes;
  if (names->size > 0 && pg_spans_match(next->chr, (pg_span){names->bytes + self->chr_offset,
                                                             names->bytes + names->size - 1})) {
    if (next->pos < self->pos) {
      return pg_fail(job, PG_ERROR_FORMAT,
                     "'%s' is not sorted: position %.0f follows %.0f. Sort it with bcftools sort.",
                     self->vcf->path, (double)next->pos, (double)self->pos);
    }
    if (next->pos > self->pos) self->pos_before = self->pos;
    self->pos = next->pos;
    return true;
  }
  if (!close_stretch(self)) return false;
  for (int32_t slot = 0; slot < 2 * self->vcf->n_samples; slot++) {
    self->open[slot].slot = slot;
    self->open[slot].stretch = self->calls->n_stretches;
    self->open[slot].start = next->pos;
  }
  self->calls->n_stretches++;
  self->chr_offset = names->size;
  self->pos = next->pos;
  self->pos_before = -1;
  return pg_buffer_append(job, names, next->chr.start, pg_span_size(next->chr)) &&
         pg_buffer_append(job, names, "", 1);
}

static bool collect_slice(void *context, int32_t index) {
  reader *self = context;
  parsed_slice *parsed = &self->slices[index];
  const marker *markers = (const marker *)parsed->markers.bytes;
  const change *next = (const change *)parsed->changes.bytes;
  for (int64_t i = 0; i < parsed->markers.size / (int64_t)sizeof(marker); i++) {
    if (!move_to(self, &markers[i])) return false;
    for (int64_t left = markers[i].n_changes; left > 0; left--, next++) {
      pg_flare_run *run = &self->open[next->slot];
      if (run->ancestry == next->to.ancestry && run->permille == next->to.permille) continue;
      if (!close_run(self, *run, self->pos_before)) return false;
      run->start = self->pos;
      run->ancestry = next->to.ancestry;
      run->permille = next->to.permille;
    }
  }
  parsed->markers.size = parsed->changes.size = 0;
  return true;
}

bool pg_flare_read(pg_vcf *vcf, int32_t n_ancestries, bool posteriors, pg_flare_calls *calls) {
  pg_job *job = vcf->job;
  if (vcf->binary) {
    return pg_fail(job, PG_ERROR_FORMAT,
                   "'%s' is BCF, but FLARE calls are read from VCF. Convert it with bcftools view.",
                   vcf->path);
  }
  reader self = {
      .vcf = vcf,
      .n_ancestries = PG_MIN(n_ancestries, INT16_MAX),
      .posteriors = posteriors,
      .workers = PG_NEW(job, worker, job->threads),
      .slices = PG_NEW(job, parsed_slice, vcf->n_slices),
      .calls = calls,
      .open = PG_NEW(job, pg_flare_run, 2 * (int64_t)vcf->n_samples),
  };
  return !pg_failed(job) &&
         pg_vcf_scan(vcf, (pg_vcf_visitor){parse_record, collect_slice, &self}) &&
         close_stretch(&self);
}
