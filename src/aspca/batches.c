#include "aspca/batches.h"

enum { BLOCK_SNPS = 256 };

/* Disjoint sets of rows. `known` marks slots of one set, so that most calls need no visit. */
typedef struct {
  const pg_rows *rows;
  int32_t *parent, n_sets, known_row;
  uint64_t *known;
} forest;

static int32_t root_of(int32_t *parent, int32_t row) {
  while (parent[row] != row)
    row = parent[row] = parent[parent[row]];
  return row;
}

static void join(forest *self, int32_t row, int32_t other) {
  const int32_t a = root_of(self->parent, row), b = root_of(self->parent, other);
  self->parent[PG_MAX(a, b)] = PG_MIN(a, b);
  self->n_sets -= a != b;
}

static void join_observers(forest *self, const uint64_t *called, int32_t words) {
  bool is_known = self->known_row < 0;
  for (int32_t word = 0; word < words; word++)
    is_known |= (called[word] & self->known[word]) != 0;
  int32_t anchor = is_known ? self->known_row : -1;
  for (int32_t word = 0; word < words; word++) {
    for (uint64_t rest = called[word] & ~self->known[word]; rest != 0; rest &= rest - 1) {
      const int32_t slot = 64 * word + __builtin_ctzll(rest);
      const int32_t row = slot - PG_MIN((slot + 1) / 2, self->rows->n_pairs);
      if (anchor < 0) anchor = row;
      join(self, anchor, row);
    }
    if (is_known) self->known[word] |= called[word];
  }
  if (is_known) self->known_row = anchor;
}

bool pg_find_batches(pg_job *job, const pg_source *source, const pg_rows *rows, int32_t *batch) {
  pg_cursor *cursor = pg_cursor_open(job, source, BLOCK_SNPS);
  forest self = {rows, batch, rows->n_rows, -1,
                 PG_NEW(job, uint64_t, PG_CEIL_DIV(source->n_slots, 64))};
  if (cursor == NULL || self.known == NULL) return false;
  for (int32_t row = 0; row < rows->n_rows; row++)
    batch[row] = row;
  for (int32_t first = 0; first < source->n_snps && self.n_sets > 1; first += BLOCK_SNPS) {
    pg_progress(job, (double)first / source->n_snps);
    const pg_chunk *block =
        pg_cursor_read(cursor, first, PG_MIN(BLOCK_SNPS, source->n_snps - first));
    if (block == NULL) return false;
    for (int64_t snp = 0; snp < block->n_snps; snp++)
      join_observers(&self, block->called + snp * block->words, block->words);
  }
  for (int32_t row = 0; row < rows->n_rows; row++)
    batch[row] = root_of(batch, row);
  return true;
}
