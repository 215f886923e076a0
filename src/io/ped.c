#include "io/ped.h"

#include "io/text_fields.h"
#include "io/text_lines.h"

enum {
  MAX_SAMPLES = 5000000,
  FIELD_BYTES = 1024,
  PARENT_FIELD = 2,
  SEX_FIELD = 4,
  BLOCK_SNPS = 64
};
enum { MISSING_CODE = 3, REPORT_BYTES = 1 << 20 };

/* An allele is a character, or LONG plus the place of its text among the long ones. */
enum { UNSEEN = 0, MISSING = 1, BLANK = 2, THIRD = 3, LONG = 256 };

typedef struct {
  int32_t alleles[2];
  int32_t excess; /* of the first allele's homozygotes over the second's */
} site;

typedef struct {
  pg_job *job;
  pg_ped *ped;
  pg_lines *lines;
  uint8_t allele_of[256];
  bool is_compound; /* "AG" in place of "A G" */
  site *sites;
  pg_buffer long_alleles;
  pg_buffer groups; /* pointers: for each four samples, a byte per SNP */
} reader;

static bool is_blank(const reader *self, char character) {
  return self->allele_of[(uint8_t)character] == BLANK;
}

/* Takes the next word, whose length is 0 at the end of the line. */
static const char *take_word(const reader *self, const char **at, size_t *length) {
  while (**at != '\0' && is_blank(self, **at))
    ++*at;
  const char *word = *at;
  while (!is_blank(self, **at))
    ++*at;
  *length = (size_t)(*at - word);
  return word;
}

static bool word_is(const char *word, size_t length, const char *text) {
  return strlen(text) == length && memcmp(word, text, length) == 0;
}

static int32_t long_allele(reader *self, const site *snp, const char *word, size_t length) {
  if (word_is(word, length, "NA") || word_is(word, length, "-9")) return MISSING;
  pg_buffer *texts = &self->long_alleles;
  for (int32_t i = 0; i < 2; i++) {
    const int32_t known = snp->alleles[i];
    if (known >= LONG && word_is(word, length, (const char *)texts->bytes + known - LONG))
      return known;
  }
  if (snp->alleles[0] != UNSEEN && snp->alleles[1] != UNSEEN) return THIRD;
  const int64_t place = texts->size;
  if (place > INT32_MAX / 2)
    pg_lines_fail(self->lines, PG_ERROR_LIMIT, "passes the limit of 1 GB of long alleles.");
  if (pg_failed(self->job) || !pg_buffer_append(self->job, texts, word, (int64_t)length))
    return MISSING;
  texts->bytes[texts->size++] = '\0';
  return LONG + (int32_t)place;
}

static int32_t allele_from(reader *self, const site *snp, const char *word, size_t length) {
  return length == 1 ? self->allele_of[(uint8_t)*word] : long_allele(self, snp, word, length);
}

/* Returns the allele, which the SNP now knows unless it is its third. */
static int32_t learn_allele(reader *self, int32_t index, const char *word, size_t length) {
  site *snp = &self->sites[index];
  const int32_t allele = allele_from(self, snp, word, length);
  if (allele == MISSING || allele == snp->alleles[0] || allele == snp->alleles[1]) return allele;
  if (snp->alleles[0] == UNSEEN || snp->alleles[1] == UNSEEN) {
    snp->alleles[snp->alleles[0] != UNSEEN] = allele;
  } else {
    self->ped->multiallelic[index] = 1;
  }
  return allele;
}

static bool fail_width(const reader *self) {
  return pg_fail(self->job, PG_ERROR_FORMAT,
                 "Line %.0f of '%s' must have 6 columns and then two alleles for each of the %d "
                 "SNPs of its set, between spaces or tabs. Use the files that were made together.",
                 (double)self->lines->number, self->ped->path, self->ped->n_snps);
}

/* Any genotype, slowly. */
static bool take_genotype(reader *self, int32_t index, const char **at, int32_t *alleles) {
  size_t first_length = 0, second_length = 1;
  const char *first = take_word(self, at, &first_length);
  const char *second = self->is_compound ? first + 1 : take_word(self, at, &second_length);
  if (self->is_compound ? first_length-- != 2 : second_length == 0) return fail_width(self);
  alleles[0] = learn_allele(self, index, first, first_length);
  alleles[1] = learn_allele(self, index, second, second_length);
  if ((alleles[0] == MISSING) == (alleles[1] == MISSING)) return !pg_failed(self->job);
  return pg_fail(self->job, PG_ERROR_FORMAT,
                 "Line %.0f of '%s' has half a call at SNP %d. The alleles 0, N, -, . and ? mean "
                 "missing, so write real alleles as letters, or as 1 and 2.",
                 (double)self->lines->number, self->ped->path, index + 1);
}

static bool read_genotypes(reader *self, const char *at, uint8_t *group, int32_t shift) {
  const uint8_t *allele_of = self->allele_of;
  for (int32_t index = 0; index < self->ped->n_snps; index++) {
    site *snp = &self->sites[index];
    while (*at == ' ' || *at == '\t')
      at++;
    /* Most genotypes are two characters that the SNP has had before. The line has slack. */
    const uint8_t *bytes = (const uint8_t *)at;
    int32_t pair[2] = {allele_of[bytes[0]], allele_of[bytes[2]]};
    const int32_t first = snp->alleles[0], second = snp->alleles[1];
    const int32_t n_known = (pair[0] == first) + (pair[0] == second) + (pair[1] == first) +
                            (pair[1] == second) + 2 * (pair[0] == MISSING && pair[1] == MISSING);
    if (n_known == 2 && (bytes[1] == ' ' || bytes[1] == '\t') && allele_of[bytes[3]] == BLANK &&
        !self->is_compound) {
      at += 3;
    } else if (!take_genotype(self, index, &at, pair)) {
      return false;
    }
    const int32_t count = (pair[0] == snp->alleles[0]) + (pair[1] == snp->alleles[0]);
    const int32_t is_missing = pair[0] == MISSING;
    snp->excess += count - 1 + is_missing;
    group[index] |= (uint8_t)((count | MISSING_CODE * is_missing) << shift);
  }
  size_t length = 0;
  take_word(self, &at, &length);
  return length == 0 || fail_width(self);
}

static int64_t count_words(const reader *self, const char *at) {
  size_t length = 0;
  for (int64_t n = 0;; n++) {
    take_word(self, &at, &length);
    if (length == 0) return n;
  }
}

static bool is_header(const char *sex) {
  static const char *const names[] = {"sex", "Sex", "SEX", "gender", "Gender", "V5", "X5"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    if (strcmp(sex, names[i]) == 0) return true;
  }
  return false;
}

/* A sample that is cut short is no title: its parents or its sex show it. */
static bool is_title(char (*text)[FIELD_BYTES], int64_t n_words, int32_t n_snps) {
  for (int32_t i = PARENT_FIELD; i <= SEX_FIELD; i++) {
    if (pg_is_digit(text[i][0]) && text[i][1] == '\0') return false;
  }
  return n_words < n_snps;
}

static bool read_sample(reader *self, const char *line) {
  pg_ped *ped = self->ped;
  pg_fields fields = pg_fields_of(line, ' ');
  char text[PG_PED_FIELDS][FIELD_BYTES];
  for (int32_t i = 0; i < PG_PED_FIELDS; i++) {
    if (!pg_field_text(&fields, text[i], FIELD_BYTES)) return fail_width(self);
  }
  if (is_header(text[SEX_FIELD])) return true;
  if (ped->n_samples == 0) {
    const int64_t n_words = count_words(self, fields.at);
    if (is_title(text, n_words, ped->n_snps)) return true;
    self->is_compound = n_words == ped->n_snps;
    if (!self->is_compound && n_words != 2 * (int64_t)ped->n_snps) return fail_width(self);
  }
  if (ped->n_samples == MAX_SAMPLES)
    return pg_lines_fail(self->lines, PG_ERROR_LIMIT, "passes the limit of 5 million samples.");
  for (int32_t i = 0; i < PG_PED_FIELDS; i++)
    pg_buffer_append(self->job, &ped->pedigree, text[i], (int64_t)strlen(text[i]) + 1);
  if (ped->n_samples % 4 == 0) {
    const uint8_t *group = PG_NEW(self->job, uint8_t, ped->n_snps);
    pg_buffer_append(self->job, &self->groups, &group, sizeof group);
  }
  const int32_t sample = ped->n_samples++;
  return !pg_failed(self->job) &&
         read_genotypes(self, fields.at, ((uint8_t **)self->groups.bytes)[sample / 4],
                        6 - 2 * (sample % 4));
}

/* Beside a table of bases, convertf writes A, C, G and T as 1, 2, 3 and 4. */
static void start_alleles(reader *self) {
  for (int32_t byte = 0; byte < 256; byte++)
    self->allele_of[byte] = byte <= ' ' || strchr("\",;", byte) != NULL ? BLANK : (uint8_t)byte;
  for (const char *missing = "0N-.?"; *missing != '\0'; missing++)
    self->allele_of[(uint8_t)*missing] = MISSING;
  bool has_bases = false;
  for (int32_t snp = 0; snp < self->ped->n_snps; snp++) {
    for (int32_t i = 0; i < 2; i++) {
      const char *given = self->ped->alleles[i][snp];
      if (*given == '\0') continue;
      const int32_t allele = allele_from(self, &self->sites[snp], given, strlen(given));
      if (allele > THIRD && allele != self->sites[snp].alleles[0])
        self->sites[snp].alleles[i] = allele;
      has_bases |= strchr("ACGT", *given) != NULL;
    }
  }
  if (has_bases) memcpy(&self->allele_of['1'], (const uint8_t[]){'A', 'C', 'G', 'T'}, 4);
}

/* Names the alleles of a SNP, and says whether its second is the one to count. */
static bool name_alleles(const reader *self, int32_t index, char (*characters)[2]) {
  const site *snp = &self->sites[index];
  const char **const *names = self->ped->alleles;
  const bool swaps = *names[0][index] == '\0' && *names[1][index] == '\0' && snp->excess > 0;
  for (int32_t i = 0; i < 2; i++) {
    const int32_t allele = snp->alleles[i ^ swaps];
    if (allele < LONG) characters[allele][0] = (char)allele;
    names[i][index] =
        allele < LONG ? characters[allele] : (const char *)self->long_alleles.bytes + allele - LONG;
  }
  return swaps;
}

static bool pack_snps(const reader *self, pg_store_sink sink) {
  const pg_ped *ped = self->ped;
  const int64_t stride = PG_CEIL_DIV(ped->n_samples, 4);
  const uint8_t *const *groups = (const uint8_t *const *)self->groups.bytes;
  pg_packer packer = {.job = self->job, .sink = sink, .store = {.n_slots = 2 * ped->n_samples}};
  uint8_t *block = PG_NEW(self->job, uint8_t, BLOCK_SNPS * stride);
  char(*characters)[2] = pg_alloc(self->job, LONG, sizeof *characters);
  for (int32_t first = 0; first < ped->n_snps && !pg_failed(self->job); first += BLOCK_SNPS) {
    const int32_t n = PG_MIN(BLOCK_SNPS, ped->n_snps - first);
    uint8_t swapped[BLOCK_SNPS]; /* the low bit of each code, if 0 and 2 trade places */
    for (int32_t i = 0; i < n; i++)
      swapped[i] = name_alleles(self, first + i, characters) ? 0x55 : 0;
    for (int64_t group = 0; group < stride; group++) {
      for (int32_t i = 0; i < n; i++) {
        const uint8_t codes = groups[group][first + i];
        block[i * stride + group] = (uint8_t)(codes ^ (~codes & swapped[i]) << 1);
      }
    }
    pg_packer_add(&packer, PG_CODEC_PACKED, block, stride, n);
    pg_progress(self->job, 1);
  }
  return !pg_failed(self->job) && pg_packer_finish(&packer);
}

bool pg_ped_read(pg_job *job, pg_ped *ped, pg_store_sink sink) {
  reader self = {.job = job,
                 .ped = ped,
                 .lines = pg_lines_open(job, ped->path),
                 .sites = PG_NEW(job, site, ped->n_snps)};
  if (pg_failed(job)) return false;
  start_alleles(&self);
  int64_t length = 0, unreported = 0;
  for (const char *line = NULL; (line = pg_lines_next(self.lines, &length)) != NULL;) {
    if (length > 0 && *pg_skip_blanks(line) != '#' && !read_sample(&self, line)) return false;
    if ((unreported += length + 1) < REPORT_BYTES) continue;
    pg_progress(job, pg_stream_fraction(self.lines->stream));
    unreported = 0;
  }
  if (ped->n_samples == 0) pg_fail(job, PG_ERROR_FORMAT, "'%s' lists no samples.", ped->path);
  return !pg_failed(job) && pack_snps(&self, sink);
}
