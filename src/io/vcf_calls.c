#include "io/vcf_calls.h"

#include "io/byte_buffer.h"

enum { GROUP = 64, BOTH = PG_CALL_HAS_1 | PG_CALL_HAS_2, BCF_END = 0x81 };

/* An allele is (index + 1) * 2 + phased, with index -1 for missing. */
PG_INLINE uint8_t bcf_call(uint8_t first, uint8_t second) {
  const uint8_t allele_1 = first & 0xfe, allele_2 = second & 0xfe;
  const uint8_t haploid = PG_WHERE(second == BCF_END);
  const uint8_t usual = PG_WHERE(allele_1 <= 4) & (PG_WHERE(allele_2 <= 4) | haploid);
  const uint8_t call =
      pg_call(PG_WHERE(allele_1 == 2), PG_WHERE(allele_1 == 4), PG_WHERE(allele_2 == 2),
              PG_WHERE(allele_2 == 4), PG_WHERE(second != allele_2), haploid);
  return (uint8_t)(call | (~usual & PG_CALL_ODD));
}

PG_INLINE int64_t in_groups(int32_t n) {
  return PG_CEIL_DIV((int64_t)n, GROUP) * GROUP;
}

PG_INLINE void classify_as(pg_cell_layout layout, const uint8_t *restrict cells, int32_t n,
                           uint8_t *restrict calls) {
  const int64_t end = in_groups(n);
  PG_OMP(simd)
  for (int64_t i = 0; i < end; i++) {
    if (layout == PG_CELLS_BCF_HAPLOID) {
      calls[i] = bcf_call(cells[i], BCF_END);
    } else if (layout == PG_CELLS_BCF) {
      calls[i] = bcf_call(cells[2 * i], cells[2 * i + 1]);
    } else {
      calls[i] = pg_text_call(cells[4 * i], cells[4 * i + 1], cells[4 * i + 2], cells[4 * i + 3],
                              layout == PG_CELLS_COLUMNS);
    }
  }
}

PG_INLINE bool classify(pg_cell_layout layout, const uint8_t *cells, int32_t n, uint8_t *calls) {
  if (layout == PG_CELLS_COLUMNS) classify_as(PG_CELLS_COLUMNS, cells, n, calls);
  if (layout == PG_CELLS_TEXT) classify_as(PG_CELLS_TEXT, cells, n, calls);
  if (layout == PG_CELLS_BCF) classify_as(PG_CELLS_BCF, cells, n, calls);
  if (layout == PG_CELLS_BCF_HAPLOID) classify_as(PG_CELLS_BCF_HAPLOID, cells, n, calls);
  memset(calls + n, 0, GROUP);
  const int64_t end = in_groups(n);
  uint8_t any = 0;
  PG_OMP(simd reduction(| : any))
  for (int64_t i = 0; i < end; i++)
    any |= calls[i];
  return any & PG_CALL_ODD;
}
PG_DISPATCH_CALL(classify_all, *any_odd = classify(layout, cells, n, calls),
                 (layout, cells, n, calls, any_odd), pg_cell_layout layout, const uint8_t *cells,
                 int32_t n, uint8_t *calls, bool *any_odd)

bool pg_classify_cells(pg_simd simd, pg_cell_layout layout, const uint8_t *cells, int32_t n,
                       uint8_t *calls) {
  bool any_odd = false;
  classify_all(simd, layout, cells, n, calls, &any_odd);
  return any_odd;
}

PG_INLINE void pack_plane(const uint8_t *restrict calls, int32_t n_bytes, int32_t shift,
                          uint8_t *restrict plane) {
  const int64_t end = in_groups(n_bytes);
  PG_OMP(simd)
  for (int64_t i = 0; i < end; i++) {
    uint32_t pairs = pg_load_u32(calls + 4 * i) >> shift & 0x03030303U;
    pairs |= pairs >> 6;
    plane[i] = (uint8_t)(pairs | pairs >> 12);
  }
}

PG_INLINE uint8_t pack(uint8_t *restrict calls, int32_t n, uint8_t *restrict seen,
                       uint8_t *restrict record) {
  memset(calls + n, BOTH, GROUP);
  const int64_t end = in_groups(n);
  uint8_t any = 0;
  PG_OMP(simd reduction(| : any))
  for (int64_t i = 0; i < end; i++) {
    seen[i] |= calls[i];
    any |= calls[i] ^ BOTH;
  }
  const int32_t plane_bytes = PG_CEIL_DIV(n, 4);
  pack_plane(calls, plane_bytes, 0, record);
  pack_plane(calls, plane_bytes, 2, record + plane_bytes);
  return any;
}
PG_DISPATCH_CALL(pack_all, *any = pack(calls, n, seen, record), (calls, n, seen, record, any),
                 uint8_t *calls, int32_t n, uint8_t *seen, uint8_t *record, uint8_t *any)

uint8_t pg_pack_calls(pg_simd simd, uint8_t *calls, int32_t n, uint8_t *seen, uint8_t *record) {
  uint8_t any = 0;
  pack_all(simd, calls, n, seen, record, &any);
  return any;
}
