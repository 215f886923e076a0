/* The inner loop of simulate.R: unlinked SNPs, as PLINK records and as VCF lines. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <Rinternals.h>

SEXP draw(SEXP loadings, SEXP drift, SEXP group, SEXP copies, SEXP missing, SEXP sites, SEXP rarity,
          SEXP seed);

/* SplitMix64, several times faster than R's generator. */
static double uniform(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return (double)(int64_t)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

/* Mean 0 and variance 1. */
static double deviate(uint64_t *state) {
  return (uniform(state) - 0.5) * sqrt(12);
}

static void draw_frequencies(SEXP loadings, double drift, uint64_t *state, double *frequency) {
  const int groups = Rf_nrows(loadings), factors = Rf_ncols(loadings);
  const double ancestral = 0.04 + 0.92 * uniform(state), sd = sqrt(ancestral * (1 - ancestral));
  const double *loading = REAL(loadings);
  for (int g = 0; g < groups; g++)
    frequency[g] = ancestral + sd * drift * deviate(state);
  for (int f = 0; f < factors; f++) {
    const double shift = sd * deviate(state);
    for (int g = 0; g < groups; g++)
      frequency[g] += shift * *loading++;
  }
}

/* loadings  groups by shared factors of drift; `drift` is each group's own
 * group     each haplotype's group, from 1
 * copies    2 by PLINK rows: the haplotypes of each row, from 1
 * missing   each row's chance of a missing call
 * sites     each SNP's VCF line up to its genotypes; "" where no line is wanted
 * rarity    what divides every frequency */
SEXP draw(SEXP loadings, SEXP drift, SEXP group, SEXP copies, SEXP missing, SEXP sites, SEXP rarity,
          SEXP seed) {
  static const uint8_t bed_code[] = {3, 2, 0, 1, 1, 1};
  const R_xlen_t haplotypes = XLENGTH(group), rows = XLENGTH(missing), snps = XLENGTH(sites);
  const R_xlen_t stride = (rows + 3) / 4;
  const int *group_of = INTEGER(group), *copy = INTEGER(copies);
  const double *chance = REAL(missing);
  const double divisor = Rf_asReal(rarity);
  uint64_t state = (uint64_t)Rf_asInteger(seed) << 32;

  R_xlen_t text_size = 0;
  for (R_xlen_t j = 0; j < snps; j++)
    if (XLENGTH(STRING_ELT(sites, j))) text_size += XLENGTH(STRING_ELT(sites, j)) + 2 * haplotypes;
  SEXP result = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"bed", "vcf", ""}));
  uint8_t *bed = RAW(SET_VECTOR_ELT(result, 0, Rf_allocVector(RAWSXP, stride * snps)));
  uint8_t *text = RAW(SET_VECTOR_ELT(result, 1, Rf_allocVector(RAWSXP, text_size)));
  memset(bed, 0, (size_t)(stride * snps));
  double *frequency = (double *)R_alloc((size_t)Rf_nrows(loadings), sizeof(double));
  uint8_t *allele = (uint8_t *)R_alloc((size_t)haplotypes, 1);

  for (R_xlen_t j = 0; j < snps; j++, bed += stride) {
    draw_frequencies(loadings, Rf_asReal(drift), &state, frequency);
    for (R_xlen_t h = 0; h < haplotypes; h++)
      allele[h] = uniform(&state) * divisor < frequency[group_of[h] - 1];
    for (R_xlen_t i = 0; i < rows; i++) {
      const int count = allele[copy[2 * i] - 1] + allele[copy[2 * i + 1] - 1];
      bed[i / 4] |= (uint8_t)(bed_code[count + 3 * (uniform(&state) < chance[i])] << 2 * (i % 4));
    }
    const size_t length = (size_t)XLENGTH(STRING_ELT(sites, j));
    if (!length) continue;
    memcpy(text, CHAR(STRING_ELT(sites, j)), length);
    text += length;
    for (R_xlen_t h = 0; h < haplotypes; h++) {
      *text++ = (uint8_t)('0' + allele[h]);
      *text++ = h % 2 ? '\t' : '|';
    }
    text[-1] = '\n';
  }
  UNPROTECT(1);
  return result;
}
