/* The product of a 0/1 matrix with a thin dense one, by table lookup. */
#ifndef PG_KERNELS_PRODUCT_H
#define PG_KERNELS_PRODUCT_H

#include "base/job.h"

enum {
  PG_PRODUCT_PADDING = 64,     /* a bit matrix has room for a multiple of this many outputs */
  PG_PRODUCT_SCRATCH = 1 << 17 /* floats, on a cache-line boundary */
};

/* Where a 64-bit word keeps its low 32 bits. */
enum { PG_HALF_SWAP = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 32 : 0 };

/* The bit of input i and output o is bit i % 32 of words[i / 32 * stride + o]. */
typedef struct {
  uint32_t *words;
  int32_t n_inputs, n_outputs;
} pg_bits;

static inline int64_t pg_bits_stride(const pg_bits *bits) {
  return PG_ROUND_UP((int64_t)bits->n_outputs, PG_PRODUCT_PADDING);
}

/* The words that a matrix of this shape, or its transpose, needs. */
static inline int64_t pg_bits_words(int64_t n_inputs, int64_t n_outputs) {
  return PG_ROUND_UP(n_inputs, PG_PRODUCT_PADDING) * PG_ROUND_UP(n_outputs, PG_PRODUCT_PADDING) /
         32;
}

/* Adds to each row of `sums` the rows of `values` whose bit is set. Both are row-major with `width`
 * columns. Short sums are formed in single precision and carried in double. Values that are
 * small multiples of a power of two are summed exactly, and faster: best if no four neighbours'
 * magnitudes add up to 128 such units. */
void pg_bit_product(pg_simd simd, const pg_bits *bits, const double *values, int32_t width,
                    double *sums, float *scratch);

#endif
