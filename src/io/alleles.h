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

#endif
