/* For kernels.R: one thread's throughput in the kernels, and in the instructions that bound them.
 */
#include <stdlib.h>
#include <time.h>

#include "base/simd.c"
#include "kernels/gram.c"
#include "kernels/product.c"
#include "kernels/product_digits.c"

void time_kernels(const int32_t *level, double *rates);
void time_instructions(double *rates);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The highest rate in a quarter of a second, at which `statement` does its `work`. */
#define BEST_RATE(rate, work, statement)                                                           \
  for (double start = now(), stop = start + 0.25; start < stop; start = now()) {                   \
    for (int32_t repeat = 0; repeat < 200; repeat++) {                                             \
      statement;                                                                                   \
      __asm__ volatile("" ::: "memory");                                                           \
    }                                                                                              \
    const double reached = 200.0 * (work) / (now() - start);                                       \
    (rate) = PG_MAX(rate, reached);                                                                \
  }

enum { ROWS = 2048, COLUMNS = 24, WORDS = 16, POPS = 128 };

static _Alignas(64) uint32_t bits[ROWS * ROWS / 32];
static _Alignas(64) float scratch[PG_PRODUCT_SCRATCH];
static _Alignas(64) double values[ROWS * COLUMNS], sums[ROWS * COLUMNS], gram[POPS * POPS];
static _Alignas(64) pg_strip strips[POPS / PG_STRIP];
_Alignas(64) pg_tile_word words[WORDS];
_Alignas(64) pg_tile_counts counts;
pg_segment segments[WORDS];

PG_DISPATCH_CALL(count, pg_count_alleles(simd, words, segments, segments + n, &counts), (n),
                 int32_t n)

/* Bits times columns, 64-bit words counted, and multiply-adds, per second; 0 without that `level`.
 */
void time_kernels(const int32_t *level, double *rates) {
  const pg_simd simd = (pg_simd)*level;
  if (simd > pg_simd_available()) return;
  for (int32_t i = 0; i < ROWS * ROWS / 32; i++)
    bits[i] = (uint32_t)rand() << 16 ^ (uint32_t)rand();
  for (int32_t i = 0; i < ROWS * COLUMNS; i++)
    values[i] = rand() / (double)RAND_MAX;
  for (int32_t word = 0; word < WORDS; word++)
    segments[word] = (pg_segment){word, UINT64_MAX};
  const pg_bits matrix = {bits, ROWS, ROWS};
  BEST_RATE(rates[0], ROWS * ROWS * COLUMNS,
            pg_bit_product(simd, &matrix, values, COLUMNS, sums, scratch))
  BEST_RATE(rates[1], 2 * WORDS * PG_TILE, count(simd, WORDS))
  BEST_RATE(rates[2], PG_TILE * POPS * (POPS + 1) / 2,
            pg_add_products(simd, strips, POPS, strips, POPS, PG_TILE, gram, POPS))
}

/* 1,200 copies of an instruction, of which twelve in a row are independent. */
#define UNCHAINED(instruction)                                                                     \
  __asm__ volatile(".rept 100\n.irp i,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction "\n.endr\n.endr" :: \
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",   \
                         "xmm9", "xmm10", "xmm11")

/* The same rates, if each kernel were nothing but its one essential AVX-512 instruction. */
void time_instructions(double *rates) {
#ifdef PG_HAVE_X86_SIMD
  if (pg_simd_available() < PG_SIMD_AVX512) return;
  __asm__ volatile("vzeroall" ::
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                         "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  BEST_RATE(rates[0], 1200 * 16 * 4, UNCHAINED("vpermps %%zmm14, %%zmm15, %%zmm\\i"))
  BEST_RATE(rates[1], 1200 * 8, UNCHAINED("vpopcntq %%zmm15, %%zmm\\i"))
  BEST_RATE(rates[2], 1200 * 8, UNCHAINED("vfmadd231pd %%zmm14, %%zmm15, %%zmm\\i"))
#endif
}
