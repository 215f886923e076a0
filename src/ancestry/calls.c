#include "ancestry/calls.h"

#include "ancestry/posterior.h"
#include "io/text_fields.h"
#include "io/text_lines.h"

enum { STEP_BYTES = 1 << 25, WORD = sizeof(uint64_t) };

enum { UNKNOWN = -1 };
typedef struct {
  int16_t code, permille;
} call;

/* Where a homolog takes a new value. There may be tens of millions, so the row is implied. */
typedef struct {
  int32_t column;
  call value;
} change;

struct pg_calls_reader {
  pg_job *job;
  pg_lines *lines;
  pg_buffer changes;
  pg_buffer row_ends; /* int32_t: the number of changes up to the end of each row */
  char *digits;       /* the calls of the row above as text, if `has_digits` */
  bool has_digits;
  call *current;
};

static change *changes_of(const pg_calls *calls) {
  return (change *)calls->reader->changes.bytes;
}

static int32_t changes_before(const pg_calls *calls, int64_t row) {
  return row > 0 ? ((const int32_t *)calls->reader->row_ends.bytes)[row - 1] : 0;
}

static bool fail_line(const pg_calls *calls, pg_status status, const char *problem) {
  return pg_lines_fail(calls->reader->lines, status, problem);
}

static bool open_reader(pg_job *job, pg_calls *calls) {
  calls->reader = PG_NEW(job, pg_calls_reader, 1);
  if (calls->reader == NULL) return false;
  *calls->reader = (pg_calls_reader){
      .job = job,
      .lines = pg_lines_open(job, calls->layout.path),
      .digits = PG_NEW(job, char, 2LL * calls->layout.n_columns + WORD),
      .current = PG_NEW(job, call, calls->layout.n_columns),
  };
  return !pg_failed(job);
}

static inline void set_call(pg_calls *calls, int32_t column, call value, bool opens_group) {
  const bool transposed = calls->layout.transposed;
  call *current = &calls->reader->current[transposed ? 0 : column];
  if ((opens_group && (!transposed || column == 0)) || current->code != value.code ||
      current->permille != value.permille)
    changes_of(calls)[calls->n_changes++] = (change){column, value};
  *current = value;
}

/* Rows mostly repeat the row above, so single digits are compared with it a word at a time.
 * False if they are not single digits; the calls set until then are right. */
static bool compare_digits(pg_calls *calls, const char *digits, int64_t length) {
  const char *above = calls->reader->digits;
  for (int64_t word = 0; word < length; word += WORD) {
    if (memcmp(digits + word, above + word, WORD) == 0) continue;
    for (int64_t at = word; at < PG_MIN(word + WORD, length); at += 2) {
      if (!pg_is_digit(digits[at]) || digits[at + 1] != above[at + 1]) return false;
      set_call(calls, (int32_t)(at / 2), (call){(int16_t)(digits[at] - '0'), 0}, false);
    }
  }
  return true;
}

static bool read_code(pg_fields *fields, call *value) {
  const char *at = fields->at;
  if (pg_is_digit(at[0]) && at[1] == fields->separator && pg_is_digit(at[2])) {
    *value = (call){(int16_t)(at[0] - '0'), 0};
    fields->at += 2;
    return true;
  }
  double code = 0;
  if (!pg_field_number(fields, &code) || code > INT16_MAX) return false;
  *value = (call){(int16_t)(code >= 0 ? code : UNKNOWN), 0};
  return !(code >= 0) || value->code == code;
}

static bool read_probabilities(pg_fields *fields, int32_t n_classes, call *value) {
  double best = 0;
  value->code = UNKNOWN;
  for (int32_t code = 0; code < n_classes; code++) {
    double probability = 0;
    if (!pg_field_number(fields, &probability) ||
        (!isnan(probability) && !pg_is_probability(probability)))
      return false;
    if (probability > best) value->code = (int16_t)code;
    if (probability > best) best = probability;
  }
  value->permille = pg_permille_step(best);
  return true;
}

static bool read_calls(pg_calls *calls, pg_fields fields, bool opens_group) {
  const int32_t n_classes = calls->layout.n_classes;
  for (int32_t column = 0; column < calls->layout.n_columns; column++) {
    call value = {0};
    if (*fields.at == '\0')
      return fail_line(calls, PG_ERROR_FORMAT, "has too few fields. Is the file cut short?");
    if (n_classes == 0 && !read_code(&fields, &value))
      return fail_line(calls, PG_ERROR_FORMAT, "has an ancestry code that is not a whole number.");
    if (n_classes > 0 && !read_probabilities(&fields, n_classes, &value))
      return fail_line(calls, PG_ERROR_FORMAT,
                       "has a probability that is absent or not from 0 to 1.");
    set_call(calls, column, value, opens_group);
  }
  return *fields.at == '\0' || fail_line(calls, PG_ERROR_FORMAT, "has too many fields.");
}

/* Opens a group if the row's label is new. */
static bool read_leading(pg_calls *calls, pg_fields *fields) {
  pg_calls_reader *reader = calls->reader;
  const int32_t n_numbers = PG_MAX(0, calls->layout.n_leading - 1);
  pg_group group = {.first_row = (int32_t)calls->n_rows};
  if (calls->layout.n_leading > 0 && !pg_field_text(fields, group.label, sizeof group.label))
    return fail_line(calls, PG_ERROR_LIMIT, "starts with a name of more than 250 bytes.");
  for (int32_t i = 0; i < n_numbers; i++) {
    double number = 0;
    const bool is_position = i < calls->layout.n_positions;
    if (!(is_position ? pg_field_position : pg_field_number)(fields, &number)) number = NAN;
    if (!pg_buffer_append(reader->job, &calls->numbers, &number, sizeof number)) return false;
  }
  if (calls->n_groups > 0 && !calls->layout.transposed &&
      strcmp(group.label, pg_calls_group(calls, calls->n_groups - 1)->label) == 0)
    return true;
  calls->n_groups++;
  return pg_buffer_append(reader->job, &calls->groups, &group, sizeof group);
}

static bool read_row(pg_calls *calls, const char *line, int64_t length) {
  pg_calls_reader *reader = calls->reader;
  const int64_t most_changes = calls->n_changes + calls->layout.n_columns;
  if (PG_MAX(most_changes, calls->n_rows) >= INT32_MAX)
    return fail_line(calls, PG_ERROR_LIMIT, "passes the limit of 2 billion rows or tracts.");
  if (line[*line == '"'] == '#')
    return fail_line(calls, PG_ERROR_FORMAT,
                     "is a second header. Give the files separately, as their codes may differ.");
  reader->changes.size = calls->n_changes * (int64_t)sizeof(change);
  pg_buffer_reserve(reader->job, &reader->changes,
                    calls->layout.n_columns * (int64_t)sizeof(change));
  pg_fields fields = pg_fields_of(line, calls->layout.separator);
  if (pg_failed(reader->job) || !read_leading(calls, &fields)) return false;

  const bool opens_group = pg_calls_group(calls, calls->n_groups - 1)->first_row == calls->n_rows;
  const int64_t rest = line + length - fields.at;
  const bool digits =
      calls->layout.n_classes == 0 && rest == 2 * (int64_t)calls->layout.n_columns - 1;
  const bool comparable = digits && !opens_group && reader->has_digits;
  if (!(comparable && compare_digits(calls, fields.at, rest)) &&
      !read_calls(calls, fields, opens_group))
    return false;
  reader->has_digits = digits;
  if (digits) memcpy(reader->digits, fields.at, (size_t)rest + 1);
  calls->n_rows++;
  const int32_t row_end = (int32_t)calls->n_changes;
  return pg_buffer_append(reader->job, &reader->row_ends, &row_end, sizeof row_end);
}

/* Reads some megabytes further. */
static bool advance(pg_job *job, pg_calls *calls) {
  if (calls->reader == NULL && !open_reader(job, calls)) return false;
  pg_lines *lines = calls->reader->lines;
  for (int64_t bytes = 0, length = 0; bytes < STEP_BYTES; bytes += length + 1) {
    char *line = pg_lines_next(lines, &length);
    calls->finished = line == NULL;
    if (calls->finished) break;
    while (length > 0 && line[length - 1] == calls->layout.separator)
      line[--length] = '\0';
    const bool is_row = lines->number > calls->layout.skip && line[strspn(line, "\",; \t")] != '\0';
    if (is_row && !read_row(calls, line, length)) return false;
  }
  return !pg_failed(job);
}

bool pg_calls_read(pg_job *job, pg_calls *tables, int32_t n, double progress) {
  for (bool finished = false; !finished && !pg_failed(job);) {
    finished = true;
    PG_OMP(parallel for schedule(dynamic) reduction(&& : finished) num_threads(pg_threads(job, n)))
    for (int32_t i = 0; i < n; i++)
      finished = advance(job, &tables[i]) && tables[i].finished && finished;
    pg_progress(job, progress);
  }
  return !pg_failed(job);
}

int64_t pg_calls_homologs(const pg_calls *calls) {
  return calls->n_groups * (calls->layout.transposed ? 1 : calls->layout.n_columns);
}

/* A run from row `first` (from 0) that reaches `last` until the next one cuts it short. */
static void open_run(const pg_runs *runs, int32_t run, int32_t first, int32_t last, call value) {
  runs->first[run] = first + 1;
  runs->last[run] = last;
  runs->code[run] = value.code == UNKNOWN ? PG_UNKNOWN_CODE : value.code;
  if (runs->permille != NULL) runs->permille[run] = value.permille;
}

/* Sorts a group's changes into runs by column. `next` has room for a number per column. */
static void runs_by_column(const pg_calls *calls, int64_t group, int32_t *next,
                           const pg_runs *runs) {
  const change *changes = changes_of(calls);
  const int32_t n_columns = calls->layout.n_columns,
                first_row = pg_calls_group(calls, group)->first_row;
  const int32_t end_row = group + 1 < calls->n_groups ? pg_calls_group(calls, group + 1)->first_row
                                                      : (int32_t)calls->n_rows;
  const int32_t first = changes_before(calls, first_row), end = changes_before(calls, end_row);
  int32_t *sizes = runs->sizes + group * n_columns;
  memset(sizes, 0, (size_t)n_columns * sizeof *sizes);
  for (int32_t i = first; i < end; i++)
    sizes[changes[i].column]++;
  for (int32_t column = 0, run = first; column < n_columns; run += sizes[column++])
    next[column] = run;
  for (int32_t row = first_row, i = first; row < end_row; row++) {
    for (const int32_t row_end = changes_before(calls, row + 1); i < row_end; i++) {
      const int32_t run = next[changes[i].column]++;
      open_run(runs, run, row, end_row, changes[i].value);
      if (row > first_row) runs->last[run - 1] = row;
    }
  }
}

static void runs_along_row(const pg_calls *calls, int64_t row, const pg_runs *runs) {
  const change *changes = changes_of(calls);
  const int32_t first = changes_before(calls, row), end = changes_before(calls, row + 1);
  runs->sizes[row] = end - first;
  for (int32_t run = first; run < end; run++) {
    const change next = changes[run];
    open_run(runs, run, next.column, calls->layout.n_columns, next.value);
    if (run > first) runs->last[run - 1] = next.column;
  }
}

bool pg_calls_runs(pg_job *job, pg_calls *calls, const pg_runs *runs) {
  int32_t *next = PG_NEW(job, int32_t, calls->layout.n_columns);
  if (next == NULL) return false;
  for (int64_t group = 0; group < calls->n_groups; group++) {
    if (calls->layout.transposed) {
      runs_along_row(calls, group, runs);
    } else {
      runs_by_column(calls, group, next, runs);
    }
  }
  pg_free(job, next);
  pg_free(job, calls->reader->digits);
  pg_free(job, calls->reader->current);
  pg_free(job, calls->reader->changes.bytes);
  pg_free(job, calls->reader->row_ends.bytes);
  return true;
}
