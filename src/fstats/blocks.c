#include "fstats/blocks.h"

int32_t pg_cut_blocks(const int32_t *snps, int32_t n_snps, const int32_t *chromosomes,
                      const double *coordinates, const double *widths, int32_t *lengths) {
  int32_t n_blocks = 0;
  for (int32_t i = 0, first = 0; i < n_snps; i++) {
    const int32_t snp = snps[i] - 1;
    if (i == 0 || chromosomes[snp] != chromosomes[first] ||
        coordinates[snp] - coordinates[first] >= widths[chromosomes[snp] - 1]) {
      first = snp;
      lengths[n_blocks++] = 0;
    }
    lengths[n_blocks - 1]++;
  }
  return n_blocks;
}
