/* VCF text. Every line is followed by a line break, at which all searches stop. */
#include "io/vcf_record.h"
#include "io/words.h"

enum { CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT, N_FIXED, MAX_POS_DIGITS = 15 };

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
  site->gt_field = pg_span_is(site->format, "GT") ? 0 : pg_vcf_field_index(site->format, "GT");
  site->has_genotypes = site->gt_field >= 0;
  if (pg_span_size(site->chr) == 0 || memchr(line.start, '\0', starts[N_FIXED]) != NULL)
    return pg_vcf_reject(slice, "it has no CHROM, or is not text. Copy or write the file again.");
  if (parse_position(columns[POS], &site->pos)) return true;
  return pg_vcf_reject(slice, "POS is '%.*s'. Write it as a whole number, in digits.",
                       excerpt_size(columns[POS]), columns[POS].start);
}

bool pg_vcf_call_of(pg_vcf_slice *slice, int32_t sample, const int32_t *alleles, int32_t ploidy,
                    bool phased, uint8_t *call) {
  if (ploidy > 2) {
    return pg_vcf_reject(slice,
                         "sample %d has %d alleles, but calls must be haploid or diploid. Remove "
                         "polyploid samples first.",
                         sample + 1, ploidy);
  }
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

/* Any genotype that the format allows, slowly. `rest` starts at the sample's column. */
static bool parse_call(pg_vcf_slice *slice, int32_t sample, pg_span rest, int32_t gt_field,
                       uint8_t *call) {
  pg_span column = pg_span_take(&rest, '\t'), text = pg_span_take(&column, ':');
  for (int32_t field = 0; field < gt_field && pg_span_size(text) > 0; field++)
    text = pg_span_take(&column, ':');
  *call = 0;
  if (gt_field > 0 && pg_span_size(text) == 0) return true; /* trailing fields may be left out */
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
    if (at == text.end) return pg_vcf_call_of(slice, sample, alleles, ploidy, phased, call);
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
  if (site->gt_field == 0 && read_even_columns(parser, samples)) return true;
  if (!pg_vcf_find_columns(slice, samples, n, parser->starts)) return false;
  if (slice->lacks_line_break && ends_in_cut_genotype(parser, samples)) {
    return pg_vcf_reject(slice, "the file seems truncated within its last genotype. Copy it "
                                "again or, if it is whole, end it with a line break.");
  }
  for (int32_t i = 0; i < n; i++)
    memcpy(&parser->cells[i], samples.start + parser->starts[i], sizeof *parser->cells);
  const bool any_odd = pg_classify_cells(parser->simd, PG_CELLS_TEXT,
                                         (const uint8_t *)parser->cells, n, parser->calls);
  for (int32_t i = 0; i < n && (any_odd || site->gt_field > 0); i++) {
    const pg_span rest = {samples.start + parser->starts[i], samples.end};
    if ((parser->calls[i] & PG_CALL_ODD || site->gt_field > 0) &&
        !parse_call(slice, i, rest, site->gt_field, &parser->calls[i]))
      return false;
  }
  return true;
}
