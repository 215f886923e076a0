#include "io/cells.h"

#include "io/text_fields.h"
#include "io/text_lines.h"

static bool is_padding(char c) {
  return c == ' ' || c == '"';
}

/* Ends the next cell in place, returns it, and moves `rest` past it. */
static const char *take_cell(char **rest, char separator) {
  char *start = *rest, *end = NULL;
  while (*start == ' ' || (*start == '\t' && separator != '\t'))
    start++;
  bool quoted = false;
  for (end = start; *end != '\0' && (quoted || (*end != separator && *end != '\t')); end++)
    quoted ^= *end == '"';
  *rest = end + (*end != '\0');
  while (start < end && is_padding(*start))
    start++;
  while (end > start && is_padding(end[-1]))
    end--;
  *end = '\0';
  return start;
}

static double number_in(const char *cell, char kind) {
  if (!pg_is_digit(cell[*cell == '.' || *cell == '-'])) return NAN;
  pg_fields fields = pg_fields_of(cell, '\t');
  double number = 0;
  const bool valid = (kind == 'p' ? pg_field_position : pg_field_number)(&fields, &number);
  return valid && *fields.at == '\0' ? number : -INFINITY;
}

static bool read_row(pg_job *job, pg_cells *cells, char *line, char separator) {
  for (const char *kind = cells->kinds; *kind != '\0'; kind++) {
    const char *cell = take_cell(&line, separator);
    const double number = *kind != 't' ? number_in(cell, *kind) : 0;
    if (!(*kind != 't' ? pg_buffer_append(job, &cells->numbers, &number, sizeof number)
                       : pg_buffer_append(job, &cells->text, cell, (int64_t)strlen(cell) + 1)))
      return false;
  }
  cells->n_rows++;
  return true;
}

bool pg_cells_read(pg_job *job, pg_cells *cells, const char *path, char separator) {
  pg_lines *lines = pg_lines_open(job, path);
  if (lines == NULL) return false;
  int64_t length = 0;
  for (char *line = NULL; (line = pg_lines_next(lines, &length)) != NULL;) {
    if ((int64_t)strlen(line) < length)
      return pg_lines_fail(lines, PG_ERROR_FORMAT, "is not text. Save the file as UTF-8.");
    if (line[strspn(line, "\",; \t")] != '\0' && !read_row(job, cells, line, separator))
      return false;
  }
  return !pg_failed(job);
}

bool pg_whole_numbers_read(pg_job *job, pg_buffer *numbers, const char *path, char separator) {
  pg_lines *lines = pg_lines_open(job, path);
  int64_t length = 0;
  for (const char *line = NULL; lines != NULL && (line = pg_lines_next(lines, &length)) != NULL;) {
    for (pg_fields fields = pg_fields_of(line, separator); fields.at < line + length;) {
      double number = 0;
      if (!pg_field_number(&fields, &number) || !(fabs(number) <= INT32_MAX) ||
          number != (int32_t)number)
        return pg_lines_fail(lines, PG_ERROR_FORMAT, "must have whole numbers only.");
      if (!pg_buffer_append(job, numbers, &(int32_t){(int32_t)number}, sizeof(int32_t)))
        return false;
    }
  }
  return !pg_failed(job);
}
