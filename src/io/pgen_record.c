#include "io/pgen_record.h"

#include "base/simd.h"
#include "io/words.h"

#ifdef PG_HAVE_X86_SIMD
#include <immintrin.h>
#endif

/* How the counts are stored. From MOSTLY_0 on, the lower two bits are the usual count. */
enum { PLAIN, TWO_COMMON, LIKE_BASE, LIKE_INVERTED_BASE, MOSTLY_0, RESERVED };
enum { LIST_GROUP = 64 };

/* The next `size` bytes, or NULL. */
static const uint8_t *take(pg_pgen_record *record, int64_t size) {
  if (size > record->end - record->at) return NULL;
  record->at += size;
  return record->at - size;
}

/* Negative if malformed. */
static int64_t take_varint(pg_pgen_record *record) {
  int64_t value = 0;
  for (int32_t shift = 0; shift <= 28 && record->at < record->end; shift += 7) {
    value |= (int64_t)(*record->at & 0x7f) << shift;
    if (*record->at++ < 0x80) return value;
  }
  return INT64_MIN;
}

/* A "difflist": its length, each group's first sample, the groups' sizes, the new counts, and the
 * steps from sample to sample. plink2 widens the samples' numbers from 256 and 65,536 samples on,
 * one sooner than the specification says. */
static bool apply_differences(pg_pgen_record *record) {
  const int64_t length = take_varint(record), n_groups = PG_CEIL_DIV(length, LIST_GROUP);
  if (length <= 0) return length == 0;
  const int32_t n = record->n_samples, id_bytes = 1 + (n > 0xff) + (n > 0xffff) + (n > 0xffffff);
  const uint8_t *firsts = take(record, n_groups * (id_bytes + 1) - 1);
  const uint8_t *values = take(record, PG_CEIL_DIV(length, 4));
  if (firsts == NULL || values == NULL) return false;
  for (int64_t i = 0, sample = 0; i < length; i++) {
    sample = i % LIST_GROUP == 0 ? pg_load_bytes(firsts + i / LIST_GROUP * id_bytes, id_bytes)
                                 : sample + take_varint(record);
    if (sample < 0 || sample >= n) return false;
    uint64_t *word = &record->counts[sample / 32];
    const int64_t shift = 2 * (sample % 32);
    *word ^= ((*word >> shift ^ (uint64_t)values[i / 4] >> 2 * (i % 4)) & 3) << shift;
  }
  return true;
}

/* A byte with the lower count and the step to the higher one; then a bit for each sample. */
static bool read_two_common(pg_pgen_record *record) {
  const uint8_t *bytes = take(record, 1 + PG_CEIL_DIV(record->n_samples, 8));
  if (bytes == NULL) return false;
  const uint64_t lower = *bytes >> 2, step = *bytes & 3;
  for (int64_t word = 0; word < record->words; word++)
    record->counts[word] =
        lower * PG_LOW_BITS + step * pg_spread_bits(pg_load_u32(bytes + 1 + 4 * word));
  return step > 0 && lower + step <= 3;
}

bool pg_pgen_uses_base(uint8_t type) {
  return (type & 7) == LIKE_BASE || (type & 7) == LIKE_INVERTED_BASE;
}

/* plink2 inverts after it has applied the differences; the specification reads as if before. */
bool pg_pgen_counts(pg_pgen_record *record, uint8_t type) {
  const int32_t kind = type & 7, words = record->words;
  const bool uses_base = pg_pgen_uses_base(type);
  uint64_t *counts = record->counts;
  if (kind == PLAIN) {
    const uint8_t *bytes = take(record, PG_CEIL_DIV(record->n_samples, 4));
    if (bytes == NULL) return false;
    for (int64_t word = 0; word < words; word++)
      counts[word] = pg_load_u64(bytes + 8 * word);
  } else {
    if (uses_base) memcpy(counts, record->base, (size_t)words * sizeof *counts);
    if (kind >= MOSTLY_0) memset(counts, 0x55 * (kind & 3), (size_t)words * sizeof *counts);
    if (kind == RESERVED || (kind == TWO_COMMON && !read_two_common(record)) ||
        !apply_differences(record))
      return false;
  }
  for (int32_t word = 0; word < words && kind == LIKE_INVERTED_BASE; word++)
    counts[word] ^= (~counts[word] & PG_LOW_BITS) << 1;
  counts[words - 1] &= UINT64_MAX >> 2 * (32 * words - record->n_samples);
  if (!uses_base) memcpy(record->base, counts, (size_t)words * sizeof *counts);
  return true;
}

#ifdef PG_HAVE_X86_SIMD
PG_TARGET_AVX2 static uint64_t deposit_at_once(uint64_t bits, uint64_t places) {
  return _pdep_u64(bits, places);
}
#endif

/* Deals the next bits, from bit `*next` of `bytes` on, to the up to 32 set bits of `places`. */
PG_INLINE uint64_t deal_bits(pg_simd simd, const uint8_t *bytes, int64_t *next, uint64_t places) {
  uint64_t bits = pg_load_u64(bytes + *next / 8) >> *next % 8, dealt = 0;
  *next += __builtin_popcountll(places);
#ifdef PG_HAVE_X86_SIMD
  if (simd != PG_SIMD_PORTABLE) return deposit_at_once(bits, places);
#endif
  (void)simd;
  for (; places != 0; places &= places - 1, bits >>= 1)
    dealt |= places & -places & -(bits & 1);
  return dealt;
}

/* A first bit tells whether a bit per heterozygote follows, for "has phase", up to a whole byte.
 * Then each one that has phase gets a bit, for "is 1|0". */
PG_INLINE bool read_phase(pg_simd simd, pg_pgen_record *record, bool has_track) {
  const uint8_t *bytes = record->at;
  const int64_t n_bits = 8 * (record->end - bytes);
  if (has_track && n_bits == 0) return false;
  const bool is_partial = has_track && *bytes & 1;
  int64_t next = has_track;
  for (int32_t word = 0; word < record->words && next <= n_bits; word++) {
    const uint64_t mixed = record->counts[word] & ~(record->counts[word] >> 1) & PG_LOW_BITS;
    const uint64_t phased = is_partial  ? deal_bits(simd, bytes, &next, mixed)
                            : has_track ? mixed
                                        : 0;
    record->unphased[word] |= mixed ^ phased;
    record->swapped[word] = phased;
  }
  if (is_partial) next = PG_ROUND_UP(next, 8);
  for (int32_t word = 0; word < record->words && has_track && next <= n_bits; word++)
    record->swapped[word] = deal_bits(simd, bytes, &next, record->swapped[word]);
  if (next > n_bits) return false;
  record->at += PG_CEIL_DIV(next, 8);
  return true;
}
PG_DISPATCH_CALL(phase, *sound = read_phase(simd, record, has_track), (record, has_track, sound),
                 pg_pgen_record *record, bool has_track, bool *sound)

bool pg_pgen_phase(pg_pgen_record *record, uint8_t type) {
  bool sound = false;
  phase(record->simd, record, type & PG_PGEN_PHASED, &sound);
  return sound;
}
