#include "io/snp_table.h"

#include <string.h>

#include "io/alleles.h"

/* Room that stays untouched costs nothing. */
static int64_t ample_room(int64_t size, double share) {
  return (int64_t)(1.5 * (double)size / PG_MAX(PG_MIN(share, 1), 1e-4));
}

void pg_snp_table_extend(pg_snp_table *table, int64_t n_snps, int64_t text_bytes, double share) {
  table->n_snps += n_snps;
  table->text_bytes += text_bytes;
  if (table->n_snps <= table->snp_room && table->text_bytes <= table->text_room) return;
  if (table->n_snps > table->snp_room) {
    const int64_t ample = ample_room(table->n_snps, share);
    const bool is_credible = table->n_expected >= table->n_snps && table->n_expected <= 2 * ample;
    table->snp_room = is_credible ? table->n_expected : ample;
  }
  if (table->text_bytes > table->text_room) table->text_room = ample_room(table->text_bytes, share);
  table->resize(table);
}

void pg_snp_table_append(pg_snp_table *table, const char **const *labels, const double *cm,
                         const double *pos, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    const int64_t snp = table->n_snps;
    int64_t at = table->text_bytes, size = 0;
    size_t sizes[PG_SNP_LABELS];
    for (int32_t kind = 0; kind < PG_SNP_LABELS; kind++) {
      sizes[kind] = strlen(labels[kind][i]) + 1;
      size += (int64_t)sizes[kind];
    }
    pg_snp_table_extend(table, 1, size, (double)(snp + 1) / (double)PG_MAX(table->n_expected, 1));
    table->starts[snp] = (double)at;
    table->cm[snp] = cm[i];
    table->pos[snp] = pos[i];
    for (int32_t kind = 0; kind < PG_SNP_LABELS; at += (int64_t)sizes[kind++])
      memcpy(table->text + at, labels[kind][i], sizes[kind]);
  }
}

void pg_snp_table_finish(pg_snp_table *table) {
  table->snp_room = table->n_snps;
  table->resize(table);
}

void pg_flag_symbolic(const pg_snp_table *table, int32_t *flags) {
  for (int64_t i = 0; i < table->n_snps; i++) {
    const char *a1 = pg_snp_label(table->text, table->starts[i], 2), *a2 = a1 + strlen(a1) + 1;
    flags[i] = pg_is_symbolic(a1, a2 - a1 - 1) || pg_is_symbolic(a2, (int64_t)strlen(a2));
  }
}

bool pg_same_labels(const char *const *x, const char *const *y, int64_t n) {
  for (int64_t i = 0; i < n; i++) {
    if (x[i] != y[i] && strcmp(x[i], y[i]) != 0) return false;
  }
  return true;
}
