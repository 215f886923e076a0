#include "io/text_lines.h"

enum { BATCH_BYTES = 1 << 16, MAX_LINE_BYTES = 1 << 28 };

static void close_lines(void *handle) {
  pg_lines *lines = handle;
  if (pg_failed(&lines->input))
    pg_fail(lines->job, lines->input.status, "%s", lines->input.message);
  pg_job_end(&lines->input);
  lines->stream = NULL;
}

pg_lines *pg_lines_open(pg_job *job, const char *path) {
  pg_lines *lines = PG_NEW(job, pg_lines, 1);
  if (lines == NULL || !pg_defer(job, close_lines, lines)) return NULL;
  *lines = (pg_lines){.job = job, .path = path, .input = {.threads = 1, .simd = job->simd}};
  lines->stream = pg_stream_open(&lines->input, path);
  if (lines->stream != NULL) return lines;
  close_lines(lines);
  return NULL;
}

bool pg_lines_fail(const pg_lines *lines, pg_status status, const char *problem) {
  return pg_fail(lines->job, status, "Line %.0f of '%s' %s", (double)lines->number, lines->path,
                 problem);
}

/* Drops the lines that have been read, and appends to the rest. False at the end of the file. */
static bool read_more(pg_lines *lines, int64_t size) {
  pg_buffer *text = &lines->text;
  text->size -= lines->next;
  if (text->bytes != NULL) memmove(text->bytes, text->bytes + lines->next, (size_t)text->size);
  lines->next = 0;
  if (text->size > MAX_LINE_BYTES)
    return pg_lines_fail(lines, PG_ERROR_LIMIT, "is longer than the limit of 256 MB.");
  return pg_stream_append(lines->stream, text, size);
}

/* The first line tells whether lines end in a bare carriage return. */
static char *find_line_end(pg_lines *lines, int64_t from) {
  for (int64_t i = from; lines->line_end == '\0' && i < lines->text.size; i++) {
    const uint8_t *at = lines->text.bytes + i;
    if (*at == '\n') lines->line_end = '\n';
    if (*at != '\n' && *at != '\r' && i > 0 && at[-1] == '\r') lines->line_end = '\r';
    if (lines->line_end != '\0') from = 0;
  }
  if (lines->line_end == '\0' || from >= lines->text.size) return NULL;
  return memchr(lines->text.bytes + from, lines->line_end, (size_t)(lines->text.size - from));
}

/* Reads on, `size` bytes at a time, to the end of the next line. NULL if there is none. */
static char *reach_line_end(pg_lines *lines, int64_t size) {
  if (lines->stream == NULL) return NULL;
  lines->number++;
  char *end = find_line_end(lines, lines->next);
  while (end == NULL) {
    const int64_t searched = lines->text.size - lines->next;
    if (read_more(lines, size)) {
      end = find_line_end(lines, searched);
    } else if (searched == 0 || pg_failed(lines->job) || pg_failed(&lines->input)) {
      close_lines(lines);
      return NULL;
    } else {
      end = (char *)lines->text.bytes + lines->text.size++; /* a last line without its end */
    }
  }
  return end;
}

static char *take_up_to(pg_lines *lines, const char *end) {
  char *line = (char *)lines->text.bytes + lines->next;
  lines->next += end - line + 1;
  const bool has_mark =
      lines->number == 1 && end - line >= 3 && memcmp(line, "\xEF\xBB\xBF", 3) == 0;
  return has_mark ? line + 3 : line;
}

char *pg_lines_next(pg_lines *lines, int64_t *length) {
  char *end = reach_line_end(lines, BATCH_BYTES);
  if (end == NULL) return NULL;
  char *line = take_up_to(lines, end);
  while (end > line && (uint8_t)end[-1] <= ' ')
    end--;
  *end = '\0';
  *length = end - line;
  return line;
}

const char *pg_lines_run(pg_lines *lines, int64_t size, int64_t *length) {
  const char *first_end = reach_line_end(lines, size);
  if (first_end == NULL) return NULL;
  char *end = (char *)lines->text.bytes + lines->text.size - 1;
  while (end > first_end && *end != lines->line_end)
    end--;
  char *run = take_up_to(lines, end);
  for (char *at = run; lines->line_end == '\r' && at < end; at++) {
    if (*at == '\r') *at = '\n';
  }
  *end = '\n';
  *length = end - run + 1;
  return run;
}
