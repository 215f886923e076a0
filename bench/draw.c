/* The inner loops of the simulations: unlinked SNPs, as PLINK and TGENO records and VCF lines. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <Rinternals.h>

SEXP draw(SEXP loadings, SEXP drift, SEXP group, SEXP copies, SEXP missing, SEXP sites, SEXP rarity,
          SEXP seed);
SEXP draw_samples(SEXP n_snps, SEXP key, SEXP loadings, SEXP keys, SEXP coverage, SEXP haploid);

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

/* A counter-based generator, so that a loop over SNPs vectorises and two
 * samples can have one haplotype. In [0, 1). */
static inline float uniform_at(uint32_t key, uint32_t snp) {
  uint32_t z = key ^ snp * 0x9e3779b9U;
  z = (z ^ (z >> 16)) * 0x7feb352dU;
  z = (z ^ (z >> 15)) * 0x846ca68bU;
  return (float)(int32_t)(z >> 8) * 0x1p-24F;
}

enum { FACTORS = 6, CHUNK = 1024 };

/* The TGENO records of one group's samples.
 *
 * key        that of the SNPs, and then that of the group's own drift
 * loadings   the group's on each of the shared factors, and then the size of its own drift
 * keys       3 by samples: those of each haplotype, and that of the reads
 * coverage   each sample's chance of a call
 * haploid    whether a call is one allele, drawn at random */
SEXP draw_samples(SEXP n_snps, SEXP key, SEXP loadings, SEXP keys, SEXP coverage, SEXP haploid) {
  const R_xlen_t stride = (Rf_asInteger(n_snps) + 3) / 4, samples = XLENGTH(coverage);
  const uint32_t shared = (uint32_t)INTEGER(key)[0], own = (uint32_t)INTEGER(key)[1];
  const int is_haploid = Rf_asLogical(haploid);
  float weight[FACTORS + 1];
  for (int f = 0; f <= FACTORS; f++)
    weight[f] = (float)(REAL(loadings)[f] * sqrt(12));
  SEXP records = Rf_allocVector(RAWSXP, stride * samples);
  for (R_xlen_t start = 0; start < stride; start += CHUNK / 4) {
    const uint32_t first = (uint32_t)(4 * start);
    float frequency[CHUNK];
    for (uint32_t j = 0; j < CHUNK; j++) {
      const float ancestral = 0.04F + 0.92F * uniform_at(shared, first + j);
      float shift = weight[FACTORS] * (uniform_at(own, first + j) - 0.5F);
      for (uint32_t f = 0; f < FACTORS; f++)
        shift += weight[f] * (uniform_at(shared * (2 * f + 3), first + j) - 0.5F);
      frequency[j] = ancestral + sqrtf(ancestral * (1 - ancestral)) * shift;
    }
    for (R_xlen_t i = 0; i < samples; i++) {
      const uint32_t *of = (const uint32_t *)INTEGER(keys) + 3 * i;
      const float chance = (float)REAL(coverage)[i];
      uint8_t code[CHUNK], packed[CHUNK / 4];
      for (uint32_t j = 0; j < CHUNK; j++) {
        const int a = uniform_at(of[0], first + j) < frequency[j];
        const int b = uniform_at(of[1], first + j) < frequency[j];
        const float read = uniform_at(of[2], first + j);
        const int count = is_haploid ? 2 * (read < chance / 2 ? a : b) : a + b;
        code[j] = (uint8_t)(read < chance ? count : 3);
      }
      for (int j = 0; j < CHUNK; j += 4)
        packed[j / 4] = (uint8_t)(code[j] << 6 | code[j + 1] << 4 | code[j + 2] << 2 | code[j + 3]);
      memcpy(RAW(records) + i * stride + start, packed, (size_t)fmin(CHUNK / 4, stride - start));
    }
  }
  return records;
}
