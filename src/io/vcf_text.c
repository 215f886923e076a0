/* VCF text. Every line is followed by a line break, at which all searches stop. */
#include "io/vcf_record.h"
#include "io/words.h"

enum { CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT, N_FIXED, MAX_POS_DIGITS = 15 };

const char *const pg_vcf_key_names[PG_VCF_N_KEYS] = {"GT", "DP", "GQ", "GP", "PS", "DS"};

static int excerpt_size(pg_span span) {
  return (int)PG_MIN(pg_span_size(span), 40);
}

/* Bit i says whether byte i of 64 is a tab. */
static uint64_t find_tabs(const uint8_t *bytes) {
  uint64_t tabs = 0;
  for (int32_t i = 0; i < 64; i += 8)
    tabs = tabs >> 8 | (uint64_t)pg_bytes_equal_to(pg_load_u64(bytes + i), '\t') << 56;
  return tabs;
}

/* Stops soon after `enough` columns, and returns how many it found. */
static int32_t find_starts(pg_span text, int32_t enough, uint32_t *starts) {
  const uint32_t size = (uint32_t)pg_span_size(text);
  int32_t n = 1;
  starts[0] = 0;
  for (uint32_t offset = 0; offset < size && n < enough; offset += 64) {
    uint64_t tabs = find_tabs(text.start + offset);
    if (size - offset < 64) tabs &= ((uint64_t)1 << (size - offset)) - 1;
    for (; tabs != 0; tabs &= tabs - 1)
      starts[n++] = offset + (uint32_t)__builtin_ctzll(tabs) + 1;
  }
  return n;
}

bool pg_vcf_find_columns(pg_vcf_slice *slice, pg_span samples, int32_t n_samples,
                         uint32_t *starts) {
  const int32_t n = find_starts(samples, n_samples + 1, starts);
  if (n == n_samples) return true;
  return pg_vcf_reject(slice,
                       "it has %s columns than the header's %d samples need. The file is "
                       "truncated or damaged: copy or write it again.",
                       n < n_samples ? "fewer" : "more", n_samples);
}

int32_t pg_vcf_field_index(pg_span format, const char *key) {
  for (int32_t index = 0; pg_span_size(format) > 0; index++) {
    if (pg_span_is(pg_span_take(&format, ':'), key)) return index;
  }
  return -1;
}

static void find_fields(pg_span format, pg_vcf_field *fields) {
  for (int32_t key = 0; key < PG_VCF_N_KEYS; key++)
    fields[key].place = -1;
  if (pg_span_is(format, "GT")) {
    fields[PG_VCF_GT].place = 0;
    return;
  }
  for (int32_t place = 0; pg_span_size(format) > 0; place++) {
    const pg_span name = pg_span_take(&format, ':');
    for (int32_t key = 0; key < PG_VCF_N_KEYS && pg_span_size(name) == 2; key++) {
      if (fields[key].place < 0 && memcmp(name.start, pg_vcf_key_names[key], 2) == 0)
        fields[key].place = place;
    }
  }
}

static bool parse_position(pg_span text, int64_t *pos) {
  *pos = 0;
  if (pg_span_size(text) == 0 || pg_span_size(text) > MAX_POS_DIGITS) return false;
  for (const uint8_t *at = text.start; at < text.end; at++) {
    if (!pg_is_digit(*at)) return false;
    *pos = *pos * 10 + (*at - '0');
  }
  return true;
}

bool pg_vcf_text_site(pg_vcf_slice *slice, pg_span line, pg_vcf_site *site) {
  if (*line.start == '#') {
    return pg_vcf_reject(slice, "a header line follows the records. To read several files, give "
                                "their paths as a vector instead of joining them.");
  }
  uint32_t starts[N_FIXED + 64];
  if (find_starts(line, N_FIXED + 1, starts) <= N_FIXED) {
    return pg_vcf_reject(slice, "it has fewer than 10 columns. The file is truncated, or is not "
                                "separated by tabs: copy or write it again.");
  }
  pg_span columns[N_FIXED];
  for (int32_t i = 0; i < N_FIXED; i++)
    columns[i] = (pg_span){line.start + starts[i], line.start + starts[i + 1] - 1};
  site->chr = columns[CHROM];
  site->id = columns[ID];
  site->ref = columns[REF];
  site->alt = columns[ALT];
  site->format = columns[FORMAT];
  site->samples = (pg_span){line.start + starts[N_FIXED], line.end};
  site->multiallelic = memchr(site->alt.start, ',', (size_t)pg_span_size(site->alt)) != NULL;
  site->binary = false;
  find_fields(site->format, site->fields);
  if (pg_span_size(site->chr) == 0 || memchr(line.start, '\0', starts[N_FIXED]) != NULL)
    return pg_vcf_reject(slice, "it has no CHROM, or is not text. Copy or write the file again.");
  if (parse_position(columns[POS], &site->pos)) return true;
  return pg_vcf_reject(slice, "POS is '%.*s'. Write it as a whole number, in digits.",
                       excerpt_size(columns[POS]), columns[POS].start);
}

bool pg_vcf_call_of(pg_vcf_slice *slice, const pg_vcf_site *site, int32_t sample, int32_t *alleles,
                    int32_t ploidy, bool phased, uint8_t *call) {
  if (ploidy > 2) {
    return pg_vcf_reject(slice,
                         "sample %d has %d alleles, but calls must be haploid or diploid. Remove "
                         "polyploid samples first.",
                         sample + 1, ploidy);
  }
  if (alleles[0] > 1) alleles[0] = site->unlisted_as;
  if (alleles[1] > 1) alleles[1] = site->unlisted_as;
  if (alleles[0] > 1 || alleles[1] > 1) {
    return pg_vcf_reject(slice, "sample %d has an allele that ALT does not list. Mend the record.",
                         sample + 1);
  }
  *call = pg_call(PG_WHERE(alleles[0] == 0), PG_WHERE(alleles[0] == 1), PG_WHERE(alleles[1] == 0),
                  PG_WHERE(alleles[1] == 1), PG_WHERE(phased), PG_WHERE(ploidy < 2));
  return true;
}

static bool is_separator(uint8_t byte) {
  return byte == '|' || byte == '/';
}

PG_INLINE pg_span field_at(const pg_vcf_parser *parser, const pg_vcf_site *site, int32_t place,
                           int32_t sample) {
  const uint8_t *at = site->samples.start + parser->starts[sample];
  const uint8_t *end = sample + 1 < parser->n_samples
                           ? site->samples.start + parser->starts[sample + 1] - 1
                           : site->samples.end;
  for (; place > 0 && at < end; at++)
    place -= *at == ':';
  pg_span field = {at, at};
  while (field.end < end && *field.end != ':')
    field.end++;
  return field;
}

pg_span pg_vcf_text_field(const pg_vcf_parser *parser, const pg_vcf_site *site, int32_t place,
                          int32_t sample) {
  return field_at(parser, site, place, sample);
}

/* Any genotype that the format allows, slowly. */
static bool parse_call(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site,
                       int32_t sample) {
  const int32_t place = site->fields[PG_VCF_GT].place;
  const pg_span text = field_at(parser, site, place, sample);
  uint8_t *call = &parser->calls[sample];
  *call = 0;
  if (place > 0 && pg_span_size(text) == 0) return true; /* trailing fields may be left out */
  int32_t alleles[2] = {-1, -1}, ploidy = 0;
  bool phased = false;
  /* Since VCF 4.4 the first allele may have a separator too. */
  for (const uint8_t *at = text.start + is_separator(*text.start); at < text.end; at++) {
    const uint8_t *start = at;
    int32_t allele = *at == '.' ? -1 : 0;
    for (at += allele < 0; allele >= 0 && pg_is_digit(*at); at++)
      allele = PG_MIN(allele * 10 + (*at - '0'), 2);
    if (at == start) break;
    if (ploidy < 2) alleles[ploidy] = allele;
    ploidy++;
    if (at == text.end) return pg_vcf_call_of(slice, site, sample, alleles, ploidy, phased, call);
    if (!is_separator(*at)) break;
    phased = *at == '|';
  }
  return pg_vcf_reject(slice,
                       "sample %d has the genotype '%.*s', where one such as 0/1, 0|1 or ./. "
                       "belongs. The file is truncated or damaged: copy or write it again.",
                       sample + 1, excerpt_size(text), text.start);
}

/* Where every column is three bytes long, the line itself is the array of cells. */
static bool read_even_columns(const pg_vcf_parser *parser, pg_span samples) {
  const int32_t last = parser->n_samples - 1;
  if (pg_span_size(samples) != 4 * (int64_t)last + 3 ||
      pg_classify_cells(parser->simd, PG_CELLS_COLUMNS, samples.start, last, parser->calls))
    return false;
  const uint8_t *cell = samples.end - 3;
  parser->calls[last] = pg_text_call(cell[0], cell[1], cell[2], '\t', true);
  return !(parser->calls[last] & PG_CALL_ODD);
}

/* A cut within the last genotype of a file can leave what looks like a haploid call. */
static bool ends_in_cut_genotype(const pg_vcf_parser *parser, pg_span samples) {
  const int32_t last = parser->n_samples - 1;
  if (pg_span_size(samples) - parser->starts[last] > 1) return false;
  return last == 0 || pg_span_size(samples) > 2 * (int64_t)last + 1;
}

bool pg_vcf_text_calls(const pg_vcf_parser *parser, pg_vcf_slice *slice, const pg_vcf_site *site) {
  const int32_t n = parser->n_samples;
  const pg_span samples = site->samples;
  const bool gt_first = site->fields[PG_VCF_GT].place == 0;
  if (gt_first && read_even_columns(parser, samples)) {
    /* Only a record that names more fields needs its columns. */
    return pg_span_size(site->format) == 2 ||
           pg_vcf_find_columns(slice, samples, n, parser->starts);
  }
  if (!pg_vcf_find_columns(slice, samples, n, parser->starts)) return false;
  if (slice->lacks_line_break && ends_in_cut_genotype(parser, samples)) {
    return pg_vcf_reject(slice, "the file seems truncated within its last genotype. Copy it "
                                "again or, if it is whole, end it with a line break.");
  }
  for (int32_t i = 0; i < n; i++)
    memcpy(&parser->cells[i], samples.start + parser->starts[i], sizeof *parser->cells);
  const bool any_odd = pg_classify_cells(parser->simd, PG_CELLS_TEXT,
                                         (const uint8_t *)parser->cells, n, parser->calls);
  for (int32_t i = 0; i < n && (any_odd || !gt_first); i++) {
    if ((parser->calls[i] & PG_CALL_ODD || !gt_first) && !parse_call(parser, slice, site, i))
      return false;
  }
  return true;
}

int32_t pg_vcf_text_numbers(const pg_vcf_parser *parser, const pg_vcf_site *site, pg_vcf_key key,
                            int32_t sample, double *numbers, int32_t room) {
  const pg_span text = field_at(parser, site, site->fields[key].place, sample);
  const char *at = (const char *)text.start, *end = (const char *)text.end;
  int32_t n = 0;
  for (; at < end && n < room; n++) {
    const char *stop = pg_take_number(at, false, &numbers[n]);
    if (stop == at) {
      numbers[n] = NAN;
      stop += *at == '.' ? 1 : 3 * (end - at >= 3 && memcmp(at, "nan", 3) == 0);
    }
    if (stop == at || (stop < end && *stop != ',')) return -1;
    at = stop + 1;
  }
  return n;
}

/* Bit i says whether byte i of 64 is the colon before a value that is just 0. */
PG_INLINE uint64_t find_lone_zeros(const uint8_t *bytes) {
  typedef uint8_t run __attribute__((vector_size(16), aligned(1), may_alias));
  uint8_t flags[64];
  PG_UNROLLED for (int32_t i = 0; i < 64; i += (int32_t)sizeof(run)) {
    const run colon = *(const run *)(bytes + i), value = *(const run *)(bytes + i + 1),
              after = *(const run *)(bytes + i + 2);
    *(run *)(flags + i) =
        (run)((colon == ':') & (value == '0') & ((after == ':') | (after <= ' '))) & 0x80;
  }
  uint64_t any = 0, zeros = 0;
#pragma GCC unroll 8
  for (int32_t i = 0; i < 64; i += 8)
    any |= pg_load_u64(flags + i);
  if (any == 0) return 0;
#pragma GCC unroll 8
  for (int32_t i = 0; i < 64; i += 8)
    zeros |= (uint64_t)pg_byte_flags(pg_load_u64(flags + i)) << i;
  return zeros;
}

PG_INLINE int32_t drop_if_unread(const pg_vcf_parser *parser, const pg_vcf_site *site,
                                 int32_t sample) {
  if (!pg_is_reference_call(parser->calls[sample])) return 0;
  const pg_span depth = field_at(parser, site, site->fields[PG_VCF_DP].place, sample);
  if (pg_span_size(depth) != 1 || *depth.start != '0') return 0;
  const pg_span gt = field_at(parser, site, site->fields[PG_VCF_GT].place, sample);
  if (pg_span_size(gt) >= 3 && gt.end[-2] == '|') return 0;
  parser->calls[sample] = 0;
  return 1;
}

/* Only the columns that have a lone zero are looked at, unless no colon comes before DP. */
PG_INLINE void drop_unread_body(const pg_vcf_parser *parser, const pg_vcf_site *site, int32_t *n) {
  const int32_t last = parser->n_samples - 1;
  if (site->fields[PG_VCF_DP].place == 0) {
    for (int32_t sample = 0; sample <= last; sample++)
      *n += drop_if_unread(parser, site, sample);
    return;
  }
  int32_t sample = 0;
  for (int64_t offset = 0; offset < pg_span_size(site->samples); offset += 64) {
    uint64_t zeros = find_lone_zeros(site->samples.start + offset);
    for (; zeros != 0; zeros &= zeros - 1) {
      while (sample < last && parser->starts[sample + 1] <= offset + __builtin_ctzll(zeros))
        sample++;
      *n += drop_if_unread(parser, site, sample);
    }
  }
}
PG_DISPATCH(drop_unread, (parser, site, n), const pg_vcf_parser *parser, const pg_vcf_site *site,
            int32_t *n)

int32_t pg_vcf_text_drop_unread(const pg_vcf_parser *parser, const pg_vcf_site *site) {
  int32_t n = 0;
  drop_unread(parser->simd, parser, site, &n);
  return n;
}
