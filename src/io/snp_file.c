/* Lines are read one by one until they have shown the columns. From then on threads parse a run of
 * lines in slices, and copy those to their places in the table. */
#include "io/snp_file.h"

#include "io/text_lines.h"
#include "io/text_number.h"
#include "io/words.h"

/* Fuzzers lower this, so that short inputs span slices. */
#ifndef PG_SNP_SLICE_BYTES
#define PG_SNP_SLICE_BYTES (1 << 17)
#endif

enum { MAX_SNPS = 200000000, MAX_FIELDS = 12, SLICES_PER_THREAD = 4, MAX_SLICES = 128 };
enum { SHORTEST_LINE = 8, SHORT_FIELD = 16 };

typedef enum { CHR, ID, A1, A2, CM, POS, N_COLUMNS } column;
enum { ABSENT = MAX_FIELDS };

typedef struct {
  const char *start;
  size_t length;
} field;

typedef struct {
  double start, cm, pos;
  uint32_t id_hash;
} snp_row;

typedef struct {
  _Alignas(64) const char *at; /* the lines to parse, each ended by a line feed */
  const char *end, *problem;
  int64_t n_lines, n_snps;
  pg_buffer text, rows;
  int64_t first_snp, first_byte; /* in the table */
} slice;

typedef struct {
  pg_lines *lines;
  pg_snp_table *table;
  bool id_first;
  int32_t n_fields; /* that a line must have; 0 until a header or the first line tells */
  int32_t field_of[N_COLUMNS];
  slice *slices;
} parser;

uint32_t pg_hash_id(const char *id, size_t length) {
  uint32_t hash = 0;
  for (size_t i = 0; i < length; i++)
    hash = 23 * hash + (uint8_t)id[i];
  return hash;
}

static inline bool is(field text, const char *word) {
  return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

/* Splits at blanks, moves `cursor` to the next line, and returns the number of fields. */
static inline int32_t split_line(const char **cursor, field *fields) {
  const uint8_t *at = (const uint8_t *)*cursor;
  int32_t n = 0;
  for (; *at != '\n'; at += *at != '\n') {
    const uint8_t *start = at;
    uint64_t blanks = 0;
    while ((blanks = pg_bytes_below(pg_load_u64(at), ' ' + 1)) == 0)
      at += 8;
    at += __builtin_ctzll(blanks) / 8;
    if (at > start && n < MAX_FIELDS)
      fields[n++] = (field){(const char *)start, (size_t)(at - start)};
  }
  *cursor = (const char *)at + 1;
  return n;
}

static inline bool is_remark(const field *fields, int32_t n_fields) {
  return n_fields == 0 || *fields->start == '#' || is(*fields, "SNP_ID") || is(*fields, "Chr");
}

static bool read_header(parser *state, const field *fields, int32_t n_fields) {
  static const char *const names[N_COLUMNS] = {"#CHROM", "ID", "ALT", "REF", "CM", "POS"};
  for (int32_t name = 0; name < N_COLUMNS; name++) {
    int32_t found = 0;
    while (found < n_fields && !is(fields[found], names[name]))
      found++;
    if (found == n_fields && name != CM)
      return pg_lines_fail(state->lines, PG_ERROR_FORMAT,
                           "must name the columns POS, ID, REF and ALT.");
    state->field_of[name] = found < n_fields ? found : ABSENT;
    if (found < n_fields) state->n_fields = PG_MAX(state->n_fields, found + 1);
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
    return pg_lines_fail(state->lines, PG_ERROR_FORMAT,
                         "should have 6 columns, separated by tabs or spaces.");
  memcpy(state->field_of, layouts[2 * state->id_first + (n_fields < 6)], sizeof *layouts);
  state->n_fields = PG_MIN(n_fields, 6);
  return true;
}

static inline bool read_number(field text, double unknown, double *number) {
  if (text.length > 0 && pg_take_number(text.start, true, number) == text.start + text.length)
    return true;
  *number = unknown;
  return text.length == 0 || is(text, "NA") || is(text, ".");
}

static inline char *copy_label(column kind, field text, char *to) {
  const char first = *text.start;
  const bool is_unknown = text.length == 1 && kind != CHR &&
                          (first == '.' || (kind != ID && (first == '0' || first == 'X')));
  memcpy(to, text.start, SHORT_FIELD); /* both buffers have slack */
  if (text.length > SHORT_FIELD) memcpy(to, text.start, text.length);
  to += is_unknown ? 0 : text.length;
  *to = '\0';
  return to + 1;
}

/* What is wrong with the slice's last line, or NULL. */
static const char *parse_slice(const parser *state, slice *part) {
  static const char nothing[SHORT_FIELD];
  field fields[MAX_FIELDS + 1] = {[ABSENT] = {nothing, 0}};
  const int32_t *field_of = state->field_of;
  char *text = (char *)part->text.bytes, *to = text;
  for (const char *at = part->at; at < part->end;) {
    const int32_t n_fields = split_line(&at, fields);
    part->n_lines++;
    if (is_remark(fields, n_fields)) continue;
    if (n_fields < state->n_fields)
      return "has too few columns. Is the file cut short? Copy it again.";
    snp_row *row = (snp_row *)part->rows.bytes + part->n_snps++;
    if (!read_number(fields[field_of[CM]], state->table->unknown, &row->cm) ||
        !read_number(fields[field_of[POS]], state->table->unknown, &row->pos))
      return "has a position that is not a number. Check the order of the columns.";
    row->start = (double)(to - text);
#pragma GCC unroll 4
    for (column kind = CHR; kind <= A2; kind++)
      to = copy_label(kind, fields[field_of[kind]], to);
    if (state->id_first) row->id_hash = pg_hash_id(fields->start, fields->length);
  }
  part->text.size = to - text;
  return NULL;
}

static bool cut_slices(const parser *state, const char *at, const char *end, int32_t n_slices) {
  pg_job *job = state->lines->job;
  for (int32_t i = 0; i < n_slices; i++) {
    slice *part = &state->slices[i];
    const char *stop = at + (end - at) / (n_slices - i);
    while (stop > at && stop[-1] != '\n')
      stop++;
    part->text.size = 0;
    *part = (slice){.at = at, .end = stop, .text = part->text, .rows = part->rows};
    pg_buffer_reserve(job, &part->text, stop - at);
    pg_buffer_reserve(job, &part->rows, (stop - at) / SHORTEST_LINE * (int64_t)sizeof(snp_row));
    at = stop;
  }
  return !pg_failed(job);
}

/* A buffer that must grow takes room for the whole file, so that it is seldom copied. */
static void extend(const pg_lines *lines, pg_buffer *buffer, int64_t size) {
  if (size >= buffer->capacity) {
    const double whole = 1.1 * (double)size / PG_MAX(pg_stream_fraction(lines->stream), 0.01);
    if (pg_buffer_reserve(lines->job, buffer, (int64_t)whole - buffer->size) == NULL) return;
  }
  buffer->size = size;
}

static bool place_slices(const parser *state, int32_t n_slices) {
  pg_snp_table *table = state->table;
  int64_t text_bytes = table->text.size;
  state->lines->number--;
  for (slice *part = state->slices; part < state->slices + n_slices; part++) {
    state->lines->number += part->n_lines;
    if (part->problem != NULL) return pg_lines_fail(state->lines, PG_ERROR_FORMAT, part->problem);
    part->first_snp = table->n_snps;
    part->first_byte = text_bytes;
    table->n_snps += part->n_snps;
    text_bytes += part->text.size;
    for (int64_t i = 0; i < part->n_snps && state->id_first; i++)
      table->id_hash = pg_hash_list(table->id_hash, ((snp_row *)part->rows.bytes)[i].id_hash);
  }
  if (table->n_snps > MAX_SNPS)
    return pg_lines_fail(state->lines, PG_ERROR_LIMIT,
                         "passes the limit of 200 million SNPs. Filter them first.");
  extend(state->lines, &table->text, text_bytes);
  pg_buffer *numbers[] = {&table->starts, &table->cm, &table->pos};
  for (int32_t i = 0; i < 3; i++)
    extend(state->lines, numbers[i], table->n_snps * (int64_t)sizeof(double));
  return !pg_failed(state->lines->job);
}

static void copy_slice(const pg_snp_table *table, const slice *part) {
  memcpy(table->text.bytes + part->first_byte, part->text.bytes, (size_t)part->text.size);
  const snp_row *row = (const snp_row *)part->rows.bytes;
  for (int64_t snp = part->first_snp; snp < part->first_snp + part->n_snps; snp++, row++) {
    ((double *)table->starts.bytes)[snp] = row->start + (double)part->first_byte;
    ((double *)table->cm.bytes)[snp] = row->cm;
    ((double *)table->pos.bytes)[snp] = row->pos;
  }
}

static bool parse_run(const parser *state, const char *run, int64_t length) {
  const int32_t n_slices = (int32_t)PG_MIN(PG_CEIL_DIV(length, PG_SNP_SLICE_BYTES), MAX_SLICES);
  if (!cut_slices(state, run, run + length, n_slices)) return false;
  PG_OMP(parallel for schedule(static) num_threads(pg_threads(state->lines->job, n_slices)))
  for (int32_t i = 0; i < n_slices; i++)
    state->slices[i].problem = parse_slice(state, &state->slices[i]);
  if (!place_slices(state, n_slices)) return false;
  PG_OMP(parallel for schedule(static) num_threads(pg_threads(state->lines->job, n_slices)))
  for (int32_t i = 0; i < n_slices; i++)
    copy_slice(state->table, &state->slices[i]);
  return true;
}

static bool find_columns(parser *state) {
  int64_t length = 0;
  for (char *line = NULL; (line = pg_lines_next(state->lines, &length)) != NULL;) {
    field fields[MAX_FIELDS];
    const char *rest = line;
    line[length] = '\n';
    const int32_t n_fields = split_line(&rest, fields);
    if (n_fields > 0 && is(*fields, "#CHROM")) return read_header(state, fields, n_fields);
    if (!is_remark(fields, n_fields))
      return assume_columns(state, n_fields) && parse_run(state, line, length + 1);
  }
  return false;
}

bool pg_snp_file_read(pg_job *job, const char *path, bool id_first, pg_snp_table *table) {
  parser state = {.lines = pg_lines_open(job, path),
                  .table = table,
                  .id_first = id_first,
                  .slices = PG_NEW(job, slice, MAX_SLICES)};
  if (pg_failed(job) || !find_columns(&state)) return !pg_failed(job);
  const int64_t run_bytes =
      (int64_t)PG_SNP_SLICE_BYTES * PG_MIN(SLICES_PER_THREAD * job->threads, MAX_SLICES);
  int64_t length = 0;
  for (const char *run = NULL; (run = pg_lines_run(state.lines, run_bytes, &length)) != NULL;) {
    if (!parse_run(&state, run, length)) return false;
    pg_progress(job, pg_stream_fraction(state.lines->stream));
  }
  return !pg_failed(job);
}

bool pg_snp_table_add_labels(pg_job *job, pg_snp_table *table, const char **const *columns,
                             int64_t n) {
  for (int64_t snp = 0; snp < n; snp++, table->n_snps++) {
    const double start = (double)table->text.size;
    if (!pg_buffer_append(job, &table->starts, &start, sizeof start)) return false;
    for (column kind = CHR; kind <= A2; kind++) {
      const char *label = columns[kind][snp];
      if (!pg_buffer_append(job, &table->text, label, (int64_t)strlen(label) + 1)) return false;
    }
  }
  return true;
}
