/* The one rule for which ALT alleles can be counted, in VCF, BCF and PLINK's files. */
#ifndef PG_IO_ALLELES_H
#define PG_IO_ALLELES_H

#include <stdbool.h>
#include <stdint.h>

/* <DEL> and the like, the * of a spanning deletion, and breakends. `alt` is one allele. */
static inline bool pg_is_symbolic(const char *alt, int64_t length) {
  if (length <= 1) return length == 1 && *alt == '*';
  for (const char *at = alt; at < alt + length; at++) {
    if (*at == '<' || *at == '[' || *at == ']' || *at == '.') return true;
  }
  return false;
}

/* 4 * a1 + a2, with A, C, G and T as 0 to 3; -1 unless both strings are one of those. */
static inline int32_t pg_base_pair(const char *a1, const char *a2) {
  static const uint8_t from_one[256] = {['A'] = 1, ['C'] = 2, ['G'] = 3, ['T'] = 4};
  const int32_t first = from_one[(uint8_t)*a1], second = from_one[(uint8_t)*a2];
  const bool are_bases = first > 0 && second > 0 && a1[1] == '\0' && a2[1] == '\0';
  return are_bases ? 4 * (first - 1) + second - 1 : -1;
}

#endif
