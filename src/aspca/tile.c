#include "aspca/tile.h"

#include <string.h>

#include "base/simd.h"
#include "io/byte_buffer.h"
#include "io/words.h"
#include "kernels/transpose.h"

/* A gap costs about as much as this many bits of a plane. */
enum { BITS_PER_GAP = 64 };

enum { LANES_AT_ONCE = PG_PRODUCT_PADDING };

/* Runs are visited side by side, which wastes least if they are of a length. */
enum { LONGEST_RUN = 32 };

/* Short reads are transposed while they are still in cache. */
enum { READ_SNPS = 128 };

struct pg_tiler {
  pg_job *job;
  pg_cursor *cursor;
  const pg_rows *rows;
  int32_t n_slots, n_lanes;
  int32_t *allele_slots, *hidden_slots; /* the slot behind each lane */
  uint32_t *allele_room, *hidden_room, *turned_hidden, *any_hidden, *differs;
  uint32_t *calls; /* the second half of allele_room, until the alleles need that */
  int64_t gap_capacity;
  uint16_t run_of[PG_TILE_SNPS + 1];
  pg_tile tile;
};

int32_t pg_allele_lanes(const pg_rows *rows) {
  int32_t lanes = 0;
  for (int32_t row = 0; row < rows->n_rows; row++)
    lanes += rows->ploidy[row];
  return lanes;
}

double pg_tiler_bytes(const pg_source *source) {
  return 4 * (double)pg_bits_words(PG_TILE_SNPS, source->n_slots) * sizeof(uint32_t);
}

pg_tiler *pg_tiler_open(pg_job *job, const pg_source *source, const pg_rows *rows) {
  pg_tiler *tiler = PG_NEW(job, pg_tiler, 1);
  if (tiler == NULL) return NULL;
  const int32_t n_lanes = pg_allele_lanes(rows), n_slots = PG_ROUND_UP(source->n_slots, 64);
  const int64_t words = pg_bits_words(PG_TILE_SNPS, n_slots);
  *tiler = (pg_tiler){
      .job = job,
      .cursor = pg_cursor_open(job, source, READ_SNPS),
      .rows = rows,
      .n_slots = n_slots,
      .n_lanes = n_lanes,
      .allele_slots = PG_NEW(job, int32_t, n_lanes),
      .hidden_slots = PG_NEW(job, int32_t, n_lanes),
      .allele_room = PG_NEW(job, uint32_t, 2 * words),
      .hidden_room = PG_NEW(job, uint32_t, words),
      .any_hidden = PG_NEW(job, uint32_t, n_slots),
      .differs = PG_NEW(job, uint32_t, n_slots),
      .tile = {.gaps = PG_NEW(job, pg_gap, 0),
               .run_starts = PG_NEW(job, uint16_t, PG_TILE_SNPS + 1),
               .hidden_lanes = PG_NEW(job, pg_hidden_lane, n_lanes)},
  };
  if (pg_failed(job)) return NULL;
  tiler->calls = tiler->allele_room + words;
  for (int32_t row = 0, second = rows->n_rows; row < rows->n_rows; row++) {
    tiler->allele_slots[row] = pg_first_slot(rows, row) ^ PG_HALF_SWAP;
    if (rows->ploidy[row] == 2) tiler->allele_slots[second++] = tiler->allele_slots[row] + 1;
  }
  return tiler;
}

static pg_plane plane_in(uint32_t *room, int32_t n_lanes, int32_t n_snps) {
  return (pg_plane){{room + pg_bits_words(n_snps, n_lanes), n_lanes, n_snps},
                    {room, n_snps, n_lanes}};
}

/* Copies the chosen slots of `from` to the lanes of a plane, from its SNP `first` on. */
static void gather_lanes(const pg_bits *from, const int32_t *slots, const pg_plane *plane,
                         int32_t first) {
  const int64_t stride = pg_bits_stride(&plane->to_lanes), n_lanes = plane->to_lanes.n_outputs;
  for (int64_t word = 0; word < PG_CEIL_DIV(from->n_inputs, 32); word++) {
    const uint32_t *words = from->words + word * from->n_outputs;
    uint32_t *lanes = plane->to_lanes.words + (first / 32 + word) * stride;
#pragma GCC unroll 4
    for (int64_t lane = 0; lane < n_lanes; lane++)
      lanes[lane] = words[slots[lane]];
  }
}

/* Fills the alleles' lanes, and leaves the calls of all slots in tiler->calls. */
static bool read_tile(const pg_tiler *tiler) {
  const pg_tile *tile = &tiler->tile;
  const int32_t n_slots = tiler->n_slots;
  for (int32_t first = 0; first < tile->n_snps; first += READ_SNPS) {
    const int32_t n_snps = PG_MIN(READ_SNPS, tile->n_snps - first);
    const pg_chunk *block = pg_cursor_read(tiler->cursor, tile->first_snp + first, n_snps);
    if (block == NULL) return false;
    const pg_bits slots = {tiler->calls + (int64_t)(first / 32) * n_slots, n_snps, n_slots};
    pg_bit_transpose(tiler->job->simd, (const pg_word *)block->alleles, n_slots / 32, 1, &slots);
    gather_lanes(&slots, tiler->allele_slots, &tile->alleles, first);
    pg_bit_transpose(tiler->job->simd, (const pg_word *)block->called, n_slots / 32, 1, &slots);
  }
  return true;
}

static void complete_plane(const pg_tiler *tiler, const pg_plane *plane) {
  pg_bit_transpose(tiler->job->simd, plane->to_lanes.words, 1, pg_bits_stride(&plane->to_lanes),
                   &plane->to_snps);
}

/* Turns the transposed calls into their complement, and notes which slots hide anything. */
PG_INLINE void find_hidden_body(pg_tiler *tiler) {
  const int32_t n_slots = tiler->n_slots, n_snps = tiler->tile.n_snps;
  uint32_t *restrict any_hidden = tiler->any_hidden, *restrict differs = tiler->differs;
  memset(any_hidden, 0, (size_t)n_slots * sizeof *any_hidden);
  memset(differs, 0, (size_t)n_slots * sizeof *differs);
  for (int32_t first = 0; first < n_snps; first += 32) {
    uint32_t *restrict words = tiler->calls + (int64_t)(first / 32) * n_slots;
    const uint32_t present = UINT32_MAX >> (32 - PG_MIN(32, n_snps - first));
    PG_OMP(simd)
    for (int32_t slot = 0; slot < n_slots - 1; slot++)
      differs[slot] |= words[slot] ^ words[slot + 1];
    PG_OMP(simd)
    for (int32_t slot = 0; slot < n_slots; slot++) {
      words[slot] ^= present;
      any_hidden[slot] |= words[slot];
    }
  }
}

PG_DISPATCH(find_hidden, (tiler), pg_tiler *tiler)

/* The two slots of a row are mostly hidden together, and then share a lane. */
static void choose_hidden_lanes(pg_tiler *tiler) {
  pg_tile *tile = &tiler->tile;
  tile->n_hidden = 0;
  for (int32_t row = 0; row < tiler->rows->n_rows; row++) {
    const int32_t first = tiler->allele_slots[row], ploidy = tiler->rows->ploidy[row];
    const int32_t copies = tiler->differs[first] == 0 ? ploidy : 1;
    for (int32_t slot = first; slot < first + ploidy; slot += copies) {
      if (tiler->any_hidden[slot] == 0) continue;
      tiler->hidden_slots[tile->n_hidden] = slot;
      tile->hidden_lanes[tile->n_hidden++] = (pg_hidden_lane){row, copies};
    }
  }
}

/* Whether there is room for one more gap, of at most `limit`. */
static bool has_room(pg_tiler *tiler, int64_t limit) {
  pg_tile *tile = &tiler->tile;
  if (tile->n_gaps == tiler->gap_capacity && tile->n_gaps < limit) {
    tiler->gap_capacity = PG_MIN(limit, 2 * tile->n_gaps + tiler->n_lanes);
    tile->gaps = pg_grow(tiler->job, tile->gaps, tiler->gap_capacity, sizeof *tile->gaps);
  }
  return tile->n_gaps < limit && tile->gaps != NULL;
}

/* Lists the gaps of some lanes, and marks their ends in run_of. False once they are too many. */
static bool find_gaps_of(pg_tiler *tiler, int32_t first, int32_t n_lanes, int64_t limit) {
  static const uint32_t nothing[LANES_AT_ONCE] = {0};
  pg_tile *tile = &tiler->tile;
  const pg_bits *bits = &tile->hidden.to_lanes;
  const int64_t stride = pg_bits_stride(bits), n_words = PG_CEIL_DIV(tile->n_snps, 32);
  uint16_t starts[LANES_AT_ONCE] = {0};
  const uint32_t *before = nothing;
  for (int64_t word = 0; word <= n_words; word++) {
    const uint32_t *hidden = word < n_words ? bits->words + word * stride + first : nothing;
    uint32_t ends[LANES_AT_ONCE];
    uint8_t has_ends[LANES_AT_ONCE];
    PG_OMP(simd)
    for (int32_t lane = 0; lane < LANES_AT_ONCE; lane++) {
      ends[lane] = hidden[lane] ^ (hidden[lane] << 1 | before[lane] >> 31);
      has_ends[lane] = ends[lane] != 0 && lane < n_lanes ? 0x80 : 0;
    }
    before = hidden;
    uint64_t lanes = 0;
#pragma GCC unroll 8
    for (int32_t lane = 0; lane < LANES_AT_ONCE; lane += 8)
      lanes |= (uint64_t)pg_byte_flags(pg_load_u64(has_ends + lane)) << lane;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int32_t lane = __builtin_ctzll(lanes);
      for (uint32_t rest = ends[lane]; rest != 0; rest &= rest - 1) {
        const int32_t bit = __builtin_ctz(rest);
        const uint16_t snp = (uint16_t)(32 * word + bit);
        tiler->run_of[snp] = 1;
        if (hidden[lane] >> bit & 1U) {
          starts[lane] = snp;
        } else if (has_room(tiler, limit)) {
          tile->gaps[tile->n_gaps++] = (pg_gap){first + lane, starts[lane], snp};
        } else {
          return false;
        }
      }
    }
  }
  return true;
}

/* Gaps of neighbouring lanes are listed together, so that sweeps go through the rows in order. */
static bool find_gaps(pg_tiler *tiler) {
  pg_tile *tile = &tiler->tile;
  const int64_t limit = (int64_t)tile->n_hidden * (tile->n_snps / BITS_PER_GAP + 1);
  memset(tiler->run_of, 0, sizeof tiler->run_of);
  tile->n_gaps = 0;
  for (int32_t first = 0; first < tile->n_hidden; first += LANES_AT_ONCE) {
    if (!find_gaps_of(tiler, first, PG_MIN(LANES_AT_ONCE, tile->n_hidden - first), limit))
      return false;
  }
  return true;
}

static void number_runs(pg_tiler *tiler) {
  pg_tile *tile = &tiler->tile;
  int32_t run = 0;
  for (int32_t snp = 0; snp <= tile->n_snps; snp++) {
    const bool goes_on = !tile->is_dense && tiler->run_of[snp] == 0 && snp < tile->n_snps;
    if (goes_on && snp > 0 && snp - tile->run_starts[run - 1] < LONGEST_RUN) continue;
    tile->run_starts[run] = (uint16_t)snp;
    tiler->run_of[snp] = (uint16_t)run++;
  }
  tile->n_runs = run - 1;
  for (pg_gap *gap = tile->gaps; gap < tile->gaps + tile->n_gaps; gap++)
    *gap = (pg_gap){gap->lane, tiler->run_of[gap->from], tiler->run_of[gap->to]};
}

const pg_tile *pg_tiler_load(pg_tiler *tiler, int32_t first_snp, int32_t n_snps, uint32_t *room) {
  pg_tile *tile = &tiler->tile;
  tile->first_snp = first_snp;
  tile->n_snps = n_snps;
  tile->alleles = plane_in(room == NULL ? tiler->allele_room : room, tiler->n_lanes, n_snps);
  if (!read_tile(tiler)) return NULL;
  find_hidden(tiler->job->simd, tiler);
  choose_hidden_lanes(tiler);
  tile->hidden =
      (pg_plane){{NULL, tile->n_hidden, n_snps}, {tiler->hidden_room, n_snps, tile->n_hidden}};
  gather_lanes(&(pg_bits){tiler->calls, n_snps, tiler->n_slots}, tiler->hidden_slots, &tile->hidden,
               0);
  complete_plane(tiler, &tile->alleles);
  tile->is_dense = !find_gaps(tiler);
  if (tile->is_dense) {
    tile->n_gaps = 0;
    tiler->turned_hidden =
        pg_reserve(tiler->job, tiler->turned_hidden, pg_bits_words(PG_TILE_SNPS, tiler->n_slots),
                   sizeof(uint32_t));
    tile->hidden.to_snps.words = tiler->turned_hidden;
    if (pg_failed(tiler->job)) return NULL;
    complete_plane(tiler, &tile->hidden);
  }
  number_runs(tiler);
  return tile;
}

static int64_t dense_words(const pg_tile *tile) {
  return tile->is_dense ? pg_bits_words(tile->n_snps, tile->n_hidden) : 0;
}

int64_t pg_tile_mask_bytes(const pg_tile *tile) {
  return 2 * dense_words(tile) * (int64_t)sizeof(uint32_t) +
         tile->n_gaps * (int64_t)sizeof(pg_gap) + tile->n_hidden * (int64_t)sizeof(pg_hidden_lane);
}

static void *copy_of(pg_job *job, const void *items, int64_t count, size_t size) {
  void *copy = pg_alloc(job, count, size);
  return copy == NULL || count == 0 ? copy : memcpy(copy, items, (size_t)count * size);
}

const pg_tile *pg_tile_keep(pg_job *job, const pg_tile *tile) {
  pg_tile *kept = copy_of(job, tile, 1, sizeof *tile);
  if (kept == NULL) return NULL;
  kept->run_starts = copy_of(job, tile->run_starts, tile->n_runs + 1, sizeof *tile->run_starts);
  kept->hidden_lanes = copy_of(job, tile->hidden_lanes, tile->n_hidden, sizeof *tile->hidden_lanes);
  kept->gaps = copy_of(job, tile->gaps, tile->n_gaps, sizeof *tile->gaps);
  kept->hidden.to_lanes.words =
      copy_of(job, tile->hidden.to_lanes.words, dense_words(tile), sizeof(uint32_t));
  kept->hidden.to_snps.words =
      copy_of(job, tile->hidden.to_snps.words, dense_words(tile), sizeof(uint32_t));
  return pg_failed(job) ? NULL : kept;
}
