#include "fstats/blocks.h"

#include <math.h>

void pg_find_ranges(const double *values, const int32_t *chromosomes, int32_t n_snps,
                    int32_t n_chromosomes, double *lowest, double *highest) {
  for (int32_t chromosome = 0; chromosome < n_chromosomes; chromosome++) {
    lowest[chromosome] = INFINITY;
    highest[chromosome] = -INFINITY;
  }
  for (int32_t snp = 0; snp < n_snps; snp++) {
    const int32_t chromosome = chromosomes[snp] - 1;
    const double value = values[snp];
    if (value < lowest[chromosome] || isnan(value)) lowest[chromosome] = value;
    if (value > highest[chromosome] || isnan(value)) highest[chromosome] = value;
  }
}

bool pg_in_map_order(const int32_t *chromosomes, const double *positions, const double *map,
                     int32_t n_snps) {
  for (int32_t snp = 1; snp < n_snps; snp++) {
    if (chromosomes[snp] < chromosomes[snp - 1]) return false;
    if (chromosomes[snp] > chromosomes[snp - 1] || positions[snp] > positions[snp - 1]) continue;
    if (positions[snp] < positions[snp - 1] || map[snp] < map[snp - 1]) return false;
  }
  return true;
}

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
