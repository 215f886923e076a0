/* The fields of a line of text, as programs and spreadsheets write them: between blanks or a
 * separator, maybe quoted, maybe with a decimal comma. */
#ifndef PG_IO_TEXT_FIELDS_H
#define PG_IO_TEXT_FIELDS_H

#include <string.h>

#include "io/text_number.h"

typedef struct {
  const char *at; /* the next field, or the NUL that ends the line */
  char separator;
} pg_fields;

static inline const char *pg_skip_blanks(const char *at) {
  while (*at == ' ' || *at == '\t')
    at++;
  return at;
}

/* The fields of a NUL-terminated line, which must outlive them. Blanks always part fields too. */
static inline pg_fields pg_fields_of(const char *line, char separator) {
  return (pg_fields){pg_skip_blanks(line), separator};
}

static inline bool pg_field_ends(const pg_fields *fields, char c, bool quoted) {
  return c == '\0' || (quoted ? c == '"' : c == ' ' || c == '\t' || c == fields->separator);
}

/* Moves on from the end of a field's content. */
static inline void pg_field_leave(pg_fields *fields, const char *end) {
  end = pg_skip_blanks(end + (*end == '"'));
  fields->at = *end == fields->separator ? pg_skip_blanks(end + 1) : end;
}

/* Takes the next field. False, with `text` cut short, if it does not fit. */
static inline bool pg_field_text(pg_fields *fields, char *text, size_t room) {
  const bool quoted = *fields->at == '"';
  const char *start = fields->at + quoted;
  size_t length = 0;
  while (!pg_field_ends(fields, start[length], quoted))
    length++;
  memcpy(text, start, PG_MIN(length, room - 1));
  text[PG_MIN(length, room - 1)] = '\0';
  pg_field_leave(fields, start + length);
  return length < room;
}

/* Takes the next field; "NA", "nan" and "." are NaN. False if it is no number. */
static inline bool pg_field_number(pg_fields *fields, double *number) {
  const bool quoted = *fields->at == '"';
  const char *start = fields->at + quoted;
  const char *end = pg_take_number(start, quoted || fields->separator != ',', number);
  if (end > start && pg_field_ends(fields, *end, quoted)) {
    pg_field_leave(fields, end);
    return true;
  }
  char text[5];
  pg_field_text(fields, text, sizeof text);
  *number = NAN;
  return strcmp(text, "NA") == 0 || strcmp(text, "nan") == 0 || strcmp(text, ".") == 0;
}

/* Likewise, but false for 1,000 and 1.000, whose zeros would be taken for decimals. */
static inline bool pg_field_position(pg_fields *fields, double *number) {
  const bool quoted = *fields->at == '"';
  const char *mark = fields->at + quoted + strspn(fields->at + quoted, "0123456789");
  const bool grouped = (*mark == '.' || *mark == ',') && !pg_field_ends(fields, *mark, quoted) &&
                       strspn(mark + 1, "0123456789") == 3 &&
                       pg_field_ends(fields, mark[4], quoted);
  return pg_field_number(fields, number) && !grouped;
}

#endif
