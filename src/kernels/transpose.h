#ifndef PG_KERNELS_TRANSPOSE_H
#define PG_KERNELS_TRANSPOSE_H

#include "kernels/product.h"

typedef uint32_t pg_word __attribute__((may_alias));

/* Fills `to`, padding included, from words in which its outputs are the bits: the word of input i
 * and outputs 32 w to 32 w + 31 is from[i * input_step + w * word_step]. */
void pg_bit_transpose(pg_simd simd, const pg_word *from, int64_t input_step, int64_t word_step,
                      const pg_bits *to);

#endif
