#include "io/calls.h"

#include "io/text_fields.h"
#include "io/text_lines.h"

enum { STEP_BYTES = 1 << 25, WORD = sizeof(uint64_t) };

typedef struct {
  int32_t code, permille;
} call;

struct pg_calls_reader {
  pg_job *job;
  pg_lines *lines;
  int64_t number_room, group_room, change_room;
  char *digits; /* the calls of the row above as text, if `has_digits` */
  bool has_digits;
  call *current;
};

/* `memory` with room for `count` items; as it was if the job fails. */
static void *reserve(pg_job *job, void *memory, int64_t *room, int64_t count, size_t size) {
  if (count <= *room) return memory;
  void *grown = pg_grow(job, memory, 2 * count + 16, size);
  if (grown == NULL) return memory;
  *room = 2 * count + 16;
  return grown;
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

static void record(pg_calls *calls, int32_t column, call value) {
  const int32_t group = (int32_t)calls->n_groups - 1;
  calls->changes[calls->n_changes++] =
      calls->layout.transposed ? (pg_change){group, column, value.code, value.permille}
                               : (pg_change){group * calls->layout.n_columns + column,
                                             (int32_t)calls->n_rows, value.code, value.permille};
}

static inline void set_call(pg_calls *calls, int32_t column, call value, bool opens_group) {
  const bool transposed = calls->layout.transposed;
  call *current = &calls->reader->current[transposed ? 0 : column];
  if ((opens_group && (!transposed || column == 0)) || current->code != value.code ||
      current->permille != value.permille)
    record(calls, column, value);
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
      set_call(calls, (int32_t)(at / 2), (call){digits[at] - '0', 0}, false);
    }
  }
  return true;
}

static bool read_code(pg_fields *fields, call *value) {
  const char *at = fields->at;
  if (pg_is_digit(at[0]) && at[1] == fields->separator && pg_is_digit(at[2])) {
    *value = (call){at[0] - '0', 0};
    fields->at += 2;
    return true;
  }
  double code = 0;
  if (!pg_field_number(fields, &code) || code > INT32_MAX) return false;
  *value = (call){code >= 0 ? (int32_t)code : PG_UNKNOWN_CODE, 0};
  return !(code >= 0) || value->code == code;
}

static bool read_probabilities(pg_fields *fields, int32_t n_classes, call *value) {
  double best = 0;
  value->code = PG_UNKNOWN_CODE;
  for (int32_t code = 0; code < n_classes; code++) {
    double probability = 0;
    if (!pg_field_number(fields, &probability) || probability < 0 || probability > 1.01)
      return false;
    if (probability > best) value->code = code;
    if (probability > best) best = probability;
  }
  const int32_t permille = PG_MIN(1000, (int32_t)(best * 1000 + 1e-4));
  value->permille = permille < 990 ? permille - permille % 10 : permille;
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
  calls->numbers = reserve(reader->job, calls->numbers, &reader->number_room,
                           (calls->n_rows + 1) * n_numbers, sizeof(double));
  calls->groups =
      reserve(reader->job, calls->groups, &reader->group_room, calls->n_groups + 1, sizeof group);
  if (pg_failed(reader->job)) return false;
  for (int64_t i = calls->n_rows * n_numbers; i < (calls->n_rows + 1) * n_numbers; i++) {
    if (!pg_field_number(fields, &calls->numbers[i])) calls->numbers[i] = NAN;
  }
  if (calls->n_groups == 0 || calls->layout.transposed ||
      strcmp(group.label, calls->groups[calls->n_groups - 1].label) != 0)
    calls->groups[calls->n_groups++] = group;
  return true;
}

static bool read_row(pg_calls *calls, const char *line, int64_t length) {
  pg_calls_reader *reader = calls->reader;
  const int64_t most_changes = calls->n_changes + calls->layout.n_columns;
  if (PG_MAX(most_changes, calls->n_rows) >= INT32_MAX)
    return fail_line(calls, PG_ERROR_LIMIT, "passes the limit of 2 billion rows or tracts.");
  calls->changes =
      reserve(reader->job, calls->changes, &reader->change_room, most_changes, sizeof(pg_change));
  pg_fields fields = pg_fields_of(line, calls->layout.separator);
  if (pg_failed(reader->job) || !read_leading(calls, &fields)) return false;

  const bool opens_group = calls->groups[calls->n_groups - 1].first_row == calls->n_rows;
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
  return true;
}

bool pg_calls_advance(pg_job *job, pg_calls *calls) {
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

int64_t pg_calls_strands(const pg_calls *calls) {
  return calls->n_groups * (calls->layout.transposed ? 1 : calls->layout.n_columns);
}

static int32_t last_row_of(const pg_calls *calls, int64_t strand) {
  if (calls->layout.transposed) return calls->layout.n_columns;
  const int64_t next = strand / calls->layout.n_columns + 1;
  return next < calls->n_groups ? calls->groups[next].first_row : (int32_t)calls->n_rows;
}

bool pg_calls_runs(pg_job *job, pg_calls *calls, const pg_runs *runs) {
  const int64_t n_strands = pg_calls_strands(calls);
  int32_t *next = PG_NEW(job, int32_t, n_strands + 1);
  if (next == NULL) return false;
  for (int64_t i = 0; i < calls->n_changes; i++)
    next[calls->changes[i].strand + 1]++;
  for (int64_t strand = 0; strand < n_strands; strand++) {
    runs->sizes[strand] = next[strand + 1];
    next[strand + 1] += next[strand];
  }
  for (int64_t i = 0; i < calls->n_changes; i++) {
    const pg_change change = calls->changes[i];
    const int32_t run = next[change.strand]++;
    runs->first[run] = change.row + 1;
    runs->code[run] = change.code;
    if (runs->permille != NULL) runs->permille[run] = change.permille;
  }
  for (int64_t strand = 0, run = 0; strand < n_strands; strand++, run++) {
    for (; run + 1 < next[strand]; run++)
      runs->last[run] = runs->first[run + 1] - 1;
    runs->last[run] = last_row_of(calls, strand);
  }
  pg_free(job, next);
  pg_free(job, calls->reader->digits);
  pg_free(job, calls->reader->current);
  pg_free(job, calls->changes);
  calls->changes = NULL;
  return true;
}
