#include "kernels/gram.h"

/* Keeps ROWS by two vectors of sums in registers while it runs over the SNPs. */
#define DEFINE_ADD_PRODUCTS(target, name, LANES, ROWS)                                             \
  target static void name(const pg_strip *left, int32_t n_left, const pg_strip *right,             \
                          int32_t n_right, int32_t n_snps, double *totals, int64_t width) {        \
    typedef double vector __attribute__((vector_size(8 * (LANES)), aligned(8), may_alias));        \
    for (int32_t i = 0; i < n_left; i += (ROWS)) {                                                 \
      for (int32_t j = 0; j < (left == right ? PG_MIN(i + (ROWS), n_right) : n_right);             \
           j += 2 * (LANES)) {                                                                     \
        vector sums[ROWS][2] = {{{0}}};                                                            \
        PG_UNROLLED for (int32_t row = 0; row < (ROWS); row++) {                                   \
          __builtin_prefetch(&totals[(i + row) * width + j]);                                      \
          __builtin_prefetch(&totals[(i + row) * width + j + (LANES)]);                            \
        }                                                                                          \
        for (int32_t snp = 0; snp < n_snps; snp++) {                                               \
          const double *x = &left[i / PG_STRIP].at[snp][i % PG_STRIP];                             \
          const vector *y = (const vector *)&right[j / PG_STRIP].at[snp][j % PG_STRIP];            \
          PG_UNROLLED for (int32_t row = 0; row < (ROWS); row++) {                                 \
            sums[row][0] += x[row] * y[0];                                                         \
            sums[row][1] += x[row] * y[1];                                                         \
          }                                                                                        \
        }                                                                                          \
        PG_UNROLLED for (int32_t row = 0; row < (ROWS); row++) {                                   \
          vector *total = (vector *)&totals[(i + row) * width + j];                                \
          total[0] += sums[row][0];                                                                \
          total[1] += sums[row][1];                                                                \
        }                                                                                          \
      }                                                                                            \
    }                                                                                              \
  }

/* ARM has twice the registers of SSE2, and up to four units to keep busy. */
#ifdef __aarch64__
DEFINE_ADD_PRODUCTS(, add_products_portable, 2, 8)
#else
DEFINE_ADD_PRODUCTS(, add_products_portable, 2, 4)
#endif

static void fill_strip_portable(const double *rows, pg_strip *strip) {
  for (int32_t snp = 0; snp < PG_TILE; snp++) {
    PG_UNROLLED for (int32_t pop = 0; pop < PG_STRIP; pop++) {
      strip->at[snp][pop] = rows[pop * PG_TILE + snp];
    }
  }
}

#ifdef PG_HAVE_X86_SIMD
DEFINE_ADD_PRODUCTS(PG_TARGET_AVX2, add_products_avx2, 4, 4)
DEFINE_ADD_PRODUCTS(PG_TARGET_AVX512, add_products_avx512, 8, 8)

PG_TARGET_AVX2 static void fill_strip_avx2(const double *rows, pg_strip *strip) {
  for (int64_t snp = 0; snp < PG_TILE; snp += 2) {
    PG_UNROLLED for (int64_t pop = 0; pop < PG_STRIP; pop += 4) {
      const double(*row)[PG_TILE] = (const double(*)[PG_TILE])(rows + pop * PG_TILE);
      const __m256d even = _mm256_loadu2_m128d(&row[2][snp], &row[0][snp]);
      const __m256d odd = _mm256_loadu2_m128d(&row[3][snp], &row[1][snp]);
      _mm256_storeu_pd(&strip->at[snp][pop], _mm256_unpacklo_pd(even, odd));
      _mm256_storeu_pd(&strip->at[snp + 1][pop], _mm256_unpackhi_pd(even, odd));
    }
  }
}
#endif

static const struct {
  void (*fill_strip)(const double *rows, pg_strip *strip);
  void (*add_products)(const pg_strip *left, int32_t n_left, const pg_strip *right, int32_t n_right,
                       int32_t n_snps, double *totals, int64_t width);
} kernels[] = {
    {fill_strip_portable, add_products_portable},
#ifdef PG_HAVE_X86_SIMD
    {fill_strip_avx2, add_products_avx2},
    {fill_strip_avx2, add_products_avx512},
#endif
};

void pg_fill_strips(pg_simd simd, const double *rows, int32_t n_strips, pg_strip *strips) {
  for (int64_t strip = 0; strip < n_strips; strip++)
    kernels[simd].fill_strip(rows + strip * PG_STRIP * PG_TILE, &strips[strip]);
}

void pg_add_products(pg_simd simd, const pg_strip *left, int32_t n_left, const pg_strip *right,
                     int32_t n_right, int32_t n_snps, double *totals, int64_t width) {
  kernels[simd].add_products(left, n_left, right, n_right, n_snps, totals, width);
}
