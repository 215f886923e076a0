/* What the kernels behind pg_bit_product() share. */
#ifndef PG_KERNELS_PRODUCT_SLAB_H
#define PG_KERNELS_PRODUCT_SLAB_H

#include "base/simd.h"
#include "kernels/product.h"

enum { PG_SLAB_INPUTS = 2048, PG_SLAB_OUTPUTS = 4096, PG_DIGIT_COLUMNS = 16 };

/* A part of the product that is short enough for single precision and small enough for cache. */
typedef struct {
  const uint32_t *words;
  const double *values;
  double *sums;
  int64_t stride, width;
  int32_t n_inputs, n_outputs, n_columns;
  float *tables, *partial; /* `tables` is the start of the scratch */
} pg_slab;

#ifdef PG_HAVE_X86_SIMD
/* Multiplies a slab of up to PG_DIGIT_COLUMNS columns, at a cost in proportion to the 7-bit digits
 * that its values need: from one a column to four. Needs AVX2. */
void pg_look_up_digits(pg_simd simd, const pg_slab *part);

/* An estimate of that number of digits, from the slab's first inputs. */
int32_t pg_slab_digits(const pg_slab *part);
#endif

#endif
