#include "io/snp_file.h"

#include <math.h>
#include <string.h>

#include "io/byte_stream.h"

enum { READ_BYTES = 1 << 17, MAX_LINE_BYTES = 1 << 24, MAX_SNPS = 200000000, MAX_FIELDS = 12 };

typedef enum { CHR, ID, A1, A2, CM, POS, N_COLUMNS } column;
enum { ABSENT = MAX_FIELDS };

typedef struct {
  const char *start;
  size_t length;
} field;

typedef struct {
  pg_job *job;
  const char *path;
  pg_snp_table *table;
  pg_snp_table room; /* what was measured */
  bool id_first;
  int64_t line;
  int32_t n_fields; /* that a line must have; 0 until a header or the first line tells */
  int32_t field_of[N_COLUMNS];
  field fields[MAX_FIELDS + 1];
} parser;

typedef bool (*line_handler)(parser *state, const char *lines, const char *end);

/* Hands over the file in runs of whole lines, each ended by a line feed. */
static bool read_lines(parser *state, line_handler handle) {
  pg_job *job = state->job;
  pg_stream *stream = pg_stream_open(job, state->path);
  pg_buffer text = {0};
  for (int64_t held = 0; stream != NULL && pg_stream_append(stream, &text, READ_BYTES);) {
    int64_t whole = text.size;
    while (whole > held && text.bytes[whole - 1] != '\n')
      whole--;
    if (whole > held) {
      if (!handle(state, (char *)text.bytes, (char *)text.bytes + whole)) return false;
      text.size -= whole;
      memmove(text.bytes, text.bytes + whole, (size_t)text.size);
    }
    held = text.size;
    if (held > MAX_LINE_BYTES) {
      return pg_fail(job, PG_ERROR_LIMIT, "'%s' has a line of over 16 MB. Is it a table of SNPs?",
                     state->path);
    }
    pg_progress(job, pg_stream_fraction(stream));
  }
  if (pg_failed(job) || text.size == 0) return !pg_failed(job);
  return pg_buffer_append(job, &text, "\n", 1) &&
         handle(state, (char *)text.bytes, (char *)text.bytes + text.size);
}

static bool count_lines(parser *state, const char *lines, const char *end) {
  state->room.text_bytes += end - lines;
  for (int64_t length = 0; lines < end; lines += length) {
    length = PG_MIN(240, end - lines);
    uint8_t n_lines = 0; /* narrow, so that a vector counts the most bytes */
    PG_OMP(simd reduction(+ : n_lines))
    for (int64_t i = 0; i < length; i++)
      n_lines = (uint8_t)(n_lines + (lines[i] == '\n'));
    state->room.n_snps += n_lines;
  }
  return state->room.n_snps <= MAX_SNPS ||
         pg_fail(state->job, PG_ERROR_LIMIT,
                 "'%s' has over 200 million lines. Filter its SNPs first.", state->path);
}

bool pg_snp_file_measure(pg_job *job, const char *path, pg_snp_table *table) {
  parser state = {.job = job, .path = path};
  const bool ok = read_lines(&state, count_lines);
  *table = state.room;
  return ok;
}

uint32_t pg_hash_id(uint32_t list_hash, const char *id, size_t length) {
  uint32_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = 23 * hash + (uint8_t)id[i];
  return (17 * list_hash) ^ hash;
}

static inline bool is(field text, const char *word) {
  return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

static inline const char *read_digits(const char *at, double *number) {
  uint64_t digits = 0;
  const char *start = at;
  for (; (uint8_t)(*at - '0') < 10 && at - start < 18; at++)
    digits = 10 * digits + (uint64_t)(*at - '0');
  *number = (double)(int64_t)digits;
  return at;
}

static inline double power_of_ten(double exponent) {
  static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  return exponent <= 18 ? exact[(int32_t)exponent] : pow(10, exponent);
}

/* strtod() would take most of the time, and follows the locale. Rounds correctly to 15 digits. */
static inline bool read_number(field text, double *number) {
  *number = NAN;
  if (text.length == 0 || is(text, "NA") || is(text, ".")) return true;
  const char *first = text.start + (*text.start == '-');
  const char *at = read_digits(first, number);
  double exponent = 0, part = 0;
  if (*at == '.' || *at == ',') {
    const char *decimals = at + 1;
    at = read_digits(decimals, &part);
    exponent = (double)(decimals - at);
    *number = *number * power_of_ten(-exponent) + part;
    while ((uint8_t)(*at - '0') < 10)
      at++;
  }
  if (at > first && (*at == 'e' || *at == 'E')) {
    const bool negative = at[1] == '-';
    at = read_digits(at + 1 + (negative || at[1] == '+'), &part);
    exponent += negative ? -part : part;
  }
  if (exponent < 0) *number /= power_of_ten(-exponent);
  if (exponent > 0) *number *= power_of_ten(exponent);
  if (first > text.start) *number = -*number;
  return at > first && at == text.start + text.length && isfinite(*number);
}

/* Splits at blanks, moves `cursor` to the next line, and returns the number of fields. */
static inline int32_t split_line(const char **cursor, field *fields) {
  const uint8_t *at = (const uint8_t *)*cursor;
  int32_t n = 0;
  for (;;) {
    while (*at <= ' ' && *at != '\n')
      at++;
    if (*at == '\n') break;
    const uint8_t *start = at;
    while (*at > ' ')
      at++;
    if (n < MAX_FIELDS) fields[n++] = (field){(const char *)start, (size_t)(at - start)};
  }
  *cursor = (const char *)at + 1;
  return n;
}

static bool bad_line(const parser *state, const char *problem) {
  return pg_fail(state->job, PG_ERROR_FORMAT, "Line %.0f of '%s' %s.", (double)state->line,
                 state->path, problem);
}

static bool read_header(parser *state, int32_t n_fields) {
  static const char *const names[N_COLUMNS] = {"#CHROM", "ID", "ALT", "REF", "CM", "POS"};
  for (int32_t name = 0; name < N_COLUMNS; name++) {
    int32_t *found = &state->field_of[name];
    for (*found = 0; *found < n_fields && !is(state->fields[*found], names[name]);)
      ++*found;
    if (*found < n_fields) {
      state->n_fields = PG_MAX(state->n_fields, *found + 1);
    } else {
      *found = ABSENT;
      if (name != CM) return bad_line(state, "must name the columns POS, ID, REF and ALT");
    }
  }
  return true;
}

/* A .snp file may lack the alleles, and a PLINK file the genetic position. */
static bool assume_columns(parser *state, int32_t n_fields) {
  static const int32_t layouts[][N_COLUMNS] = {{0, 1, 4, 5, 2, 3},
                                               {0, 1, 3, 4, ABSENT, 2},
                                               {1, 0, 4, 5, 2, 3},
                                               {1, 0, ABSENT, ABSENT, 2, 3}};
  if (n_fields < 6 && n_fields != (state->id_first ? 4 : 5))
    return bad_line(state, "should have 6 columns, separated by tabs or spaces");
  memcpy(state->field_of, layouts[2 * state->id_first + (n_fields < 6)], sizeof *layouts);
  state->n_fields = PG_MIN(n_fields, 6);
  return true;
}

static inline bool is_unknown(column kind, field text) {
  if (text.length != 1 || kind == CHR) return false;
  return *text.start == '.' || (kind != ID && (*text.start == '0' || *text.start == 'X'));
}

static inline bool add_snp(parser *state, size_t line_bytes) {
  pg_snp_table *table = state->table;
  const int64_t snp = table->n_snps++;
  if (snp >= state->room.n_snps || table->text_bytes + (int64_t)line_bytes > state->room.text_bytes)
    return bad_line(state, "was written while the file was being read. Read it again");
  if (!read_number(state->fields[state->field_of[CM]], &table->cm[snp]) ||
      !read_number(state->fields[state->field_of[POS]], &table->pos[snp]))
    return bad_line(state, "has a position that is not a number. Check the order of the columns");
  table->starts[snp] = (double)table->text_bytes;
  char *to = table->text + table->text_bytes;
  for (column kind = CHR; kind <= A2; kind++) {
    const field text = state->fields[state->field_of[kind]];
    for (size_t i = is_unknown(kind, text); i < text.length; i++)
      *to++ = text.start[i];
    *to++ = '\0';
  }
  table->text_bytes = to - table->text;
  if (state->id_first)
    table->id_hash = pg_hash_id(table->id_hash, state->fields[0].start, state->fields[0].length);
  return true;
}

static bool parse_lines(parser *state, const char *lines, const char *end) {
  if (state->line == 0 && end - lines > 3 && memcmp(lines, "\xEF\xBB\xBF", 3) == 0) lines += 3;
  while (lines < end) {
    const char *start = lines;
    const int32_t n_fields = split_line(&lines, state->fields);
    const field first = state->fields[0];
    state->line++;
    if (n_fields == 0) continue;
    if (state->n_fields == 0 && is(first, "#CHROM") && !read_header(state, n_fields)) return false;
    if (*first.start == '#' || is(first, "SNP_ID") || is(first, "Chr")) continue;
    if (state->n_fields == 0 && !assume_columns(state, n_fields)) return false;
    if (n_fields < state->n_fields)
      return bad_line(state, "has too few columns. Is the file cut short? Copy it again");
    if (!add_snp(state, (size_t)(lines - start))) return false;
  }
  return true;
}

bool pg_snp_file_parse(pg_job *job, const char *path, bool id_first, pg_snp_table *table) {
  parser state = {.job = job, .path = path, .table = table, .room = *table, .id_first = id_first};
  table->n_snps = table->text_bytes = table->id_hash = 0;
  return read_lines(&state, parse_lines);
}
