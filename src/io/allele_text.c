#include "io/allele_text.h"

#include "io/text_fields.h"
#include "io/words.h"

enum { ID_BYTES = 1024, SNPS_PER_REPORT = 1024 };

/* The alleles of the next SNP, or NULL at the end or with the job failed. */
static const char *next_snp(pg_lines *file, bool has_markers, char *id) {
  int64_t length = 0;
  for (const char *line = NULL; (line = pg_lines_next(file, &length)) != NULL;) {
    if (length > 0 && !has_markers) return line;
    pg_fields fields = pg_fields_of(line, ' ');
    if (!pg_field_text(&fields, id, ID_BYTES) || strcmp(id, "M") != 0) continue;
    if (pg_field_text(&fields, id, ID_BYTES)) return fields.at;
    pg_lines_fail(file, PG_ERROR_LIMIT, "has an id of more than 1,000 bytes.");
    break;
  }
  return NULL;
}

static bool copy_alleles(const pg_lines *file, const char *line, int32_t n, uint8_t *alleles) {
  const int64_t length = (int64_t)strlen(line);
  int64_t count = 0, at = 0;
  for (; at < length && count < n; at++) {
    alleles[count] = (uint8_t)line[at];
    count += (uint8_t)line[at] > ' ';
  }
  return (count == n && at == length) ||
         pg_lines_fail(file, PG_ERROR_FORMAT, "must have one character for each haplotype.");
}

/* False at the end or with the job failed. */
static bool gather_snp(pg_job *job, pg_allele_text *text, uint8_t *alleles) {
  char first_id[ID_BYTES] = "", id[ID_BYTES] = "";
  bool ended = false;
  for (int32_t i = 0; i < text->n_files; alleles += text->n_haplotypes[i++]) {
    const char *line = next_snp(text->files[i], text->has_markers, i == 0 ? first_id : id);
    if (i == 0) ended = line == NULL;
    if (ended != (line == NULL) || (i > 0 && !ended && strcmp(id, first_id) != 0))
      return pg_lines_fail(text->files[i], PG_ERROR_FORMAT,
                           "differs from the first file. All must have the same markers in order.");
    if (!ended && !copy_alleles(text->files[i], line, text->n_haplotypes[i], alleles)) return false;
  }
  return !ended && pg_buffer_append(job, &text->ids, first_id, (int64_t)strlen(first_id) + 1);
}

/* The file in which the SNP has a third allele, or a character that is none. */
static const pg_lines *file_at_fault(const pg_allele_text *text, const uint8_t *alleles,
                                     const bool *is_allele) {
  bool seen[256] = {false};
  for (int32_t file = 0, found = 0; file < text->n_files; file++) {
    for (const uint8_t *end = alleles + text->n_haplotypes[file]; alleles < end; alleles++) {
      found += is_allele[*alleles] && !seen[*alleles];
      seen[*alleles] = true;
      if (found > 2 || *alleles > '~') return text->files[file];
    }
  }
  return text->files[0];
}

/* The later character is the counted allele, so 1 is counted against 0. */
static bool pack_snp(pg_job *job, pg_allele_text *text, const uint8_t *alleles, int64_t n) {
  bool seen[256] = {false};
  for (int64_t i = 0; i < n; i++)
    seen[alleles[i]] = true;
  seen['?'] = seen['.'] = seen['-'] = seen['N'] = seen['9'] = false;
  if (!seen['2'] && (seen['0'] || seen['1'])) seen['0'] = seen['1'] = true;
  uint8_t pair[2] = {0};
  for (int32_t allele = 255, found = 0; allele > ' '; allele--) {
    if (seen[allele] && (found == 2 || allele > '~'))
      return pg_lines_fail(file_at_fault(text, alleles, seen), PG_ERROR_FORMAT,
                           "must have two alleles and '?' only.");
    if (seen[allele]) pair[found++] = (uint8_t)allele;
  }
  const int64_t plane = PG_CEIL_DIV(n, 8);
  uint8_t *record = pg_buffer_reserve(job, &text->records, 2 * plane);
  if (record == NULL) return false;
  for (int64_t i = 0; i < plane; i++) {
    const uint64_t bytes = pg_load_u64(alleles + 8 * i);
    record[i] = pair[0] ? pg_bytes_equal_to(bytes, pair[0]) : 0;
    record[plane + i] = record[i] | (pair[1] ? pg_bytes_equal_to(bytes, pair[1]) : 0);
  }
  text->records.size += 2 * plane;
  return pg_buffer_append(job, &text->alleles, pair, sizeof pair);
}

bool pg_allele_text_read(pg_job *job, pg_allele_text *text) {
  int64_t n = 0;
  for (int32_t i = 0; i < text->n_files; i++)
    n += text->n_haplotypes[i];
  uint8_t *alleles = PG_NEW(job, uint8_t, n + 8);
  while (!pg_failed(job) && gather_snp(job, text, alleles) && pack_snp(job, text, alleles, n)) {
    if (text->n_snps == INT32_MAX)
      return pg_lines_fail(text->files[0], PG_ERROR_LIMIT, "passes the limit of 2 billion SNPs.");
    if (++text->n_snps % SNPS_PER_REPORT == 0)
      pg_progress(job, pg_stream_fraction(text->files[0]->stream));
  }
  return !pg_failed(job);
}
