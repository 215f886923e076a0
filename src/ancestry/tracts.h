/* Turns ancestry tracts into the ranges of records that a mask hides. */
#ifndef PG_ANCESTRY_TRACTS_H
#define PG_ANCESTRY_TRACTS_H

#include "base/job.h"

/* How much to hide beside a switch: base pairs, or centimorgans if there is a map. */
typedef struct {
  double size;
  const int32_t *offsets; /* of each chromosome's first point on the map; NULL for no map */
  const double *pos, *cm;
} pg_trim;

/* A homolog is one haplotype's tracts on one chromosome: consecutive, sorted and disjoint. */
typedef struct {
  int32_t n_homologs, n_ancestries;
  const int32_t *offsets; /* of each homolog's first tract, and one past the last */
  const int32_t *start, *end;
  const int32_t *ancestry; /* from 1; any other value is unknown */
  const int32_t *permille; /* NULL to ignore posteriors */
  const int32_t *kept;     /* by ancestry, whether it stays visible */
  int32_t min_permille;
  pg_trim trim;
} pg_tracts;

/* SNPs in record order, cut into stretches that lie on one chromosome and never step back. */
typedef struct {
  int32_t n_snps, n_stretches;
  const int32_t *records, *positions;
  const int32_t *offsets;     /* of each stretch's first SNP, and one past the last */
  const int32_t *chromosomes; /* by stretch, from 1; 0 if it has no calls */
} pg_sites;

/* The calls of some haplotypes, at some sites. */
typedef struct {
  pg_tracts tracts;
  pg_sites sites;
  int32_t n_haplotypes, n_chromosomes;
  const int32_t *homologs; /* by chromosome, and then by haplotype; from 1, and 0 for none */
} pg_haplotype_calls;

/* The homolog, from 1, that holds a haplotype's tracts on a stretch; 0 for none. */
static inline int32_t pg_homolog_of(const pg_haplotype_calls *calls, int64_t haplotype,
                                    int32_t stretch) {
  const int32_t chromosome = calls->sites.chromosomes[stretch];
  return chromosome > 0 ? calls->homologs[haplotype * calls->n_chromosomes + chromosome - 1] : 0;
}

/* The first index in [low, high) whose value is at least `target`, or `high`. Values are sorted. */
static inline int32_t pg_first_at_least(const int32_t *values, int32_t low, int32_t high,
                                        int64_t target) {
  int32_t n = high - low;
  for (; n > 1; n -= n / 2)
    low += values[low + n / 2 - 1] < target ? n / 2 : 0;
  return low + (n == 1 && values[low] < target);
}

/* Whether the offsets of the homologs never fall, and end at `n_tracts`. */
bool pg_tracts_are_sound(const pg_tracts *tracts, int64_t n_tracts);

/* The number of hidden ranges before each haplotype, and their total. NULL with the job failed. */
const int64_t *pg_count_hidden(pg_job *job, const pg_haplotype_calls *calls);

/* `row` is hidden at the records from `from` up to but not including `to`. */
typedef struct {
  int32_t *row, *from, *to;
} pg_ranges;

/* Writes the ranges whose `offsets` pg_count_hidden() gave, into room for their total.
 * `rows` gives the `row` of each haplotype. */
void pg_list_hidden(const pg_job *job, const pg_haplotype_calls *calls, const int64_t *offsets,
                    const int32_t *rows, pg_ranges ranges);

#endif
