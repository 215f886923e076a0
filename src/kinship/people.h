/* Genotypes by person, one bit per SNP, so that a pair is compared by popcount.
 *
 * A person is two adjacent slots of the source. Where only one is called, it counts as a
 * homozygote. The diversity of a SNP is the chance that alleles of two different people differ. */
#ifndef PG_KINSHIP_PEOPLE_H
#define PG_KINSHIP_PEOPLE_H

#include "io/source.h"

/* Planes grow in steps of this many SNPs, and are zero past the last. */
enum { PG_PEOPLE_STEP = 512 };

/* The SNPs of a step are sorted by diversity, so that the eight in a byte of a plane can share one:
 * their mean, in whole units. Each byte passes on its rounding error. */
enum { PG_DIVERSITY_UNITS = 127 };

enum { PG_PLANE_HOMOZYGOUS, PG_PLANE_CARRIER, PG_PLANE_CALLED, PG_PERSON_PLANES };

/* Sums over a person's calls. Diversity is in PG_DIVERSITY_UNITS. */
typedef struct {
  int64_t calls, diversity, heterozygotes;
  int64_t diploid_diversity; /* where both slots are called */
  uint64_t digest;           /* equal for people with the same calls */
} pg_person;

typedef struct {
  int32_t n_people, words; /* the words of one plane */
  uint64_t *planes;        /* n_people x PG_PERSON_PLANES x words */
  uint8_t *diversity;      /* for each byte of a plane */
  pg_person *people;       /* over the SNPs that are loaded */
  int64_t n_snps, total_diversity, squared_diversity;
  double per_snp, per_diversity; /* one over the first two */
  struct pg_people_reader *readers;
} pg_people;

/* Room for `capacity` SNPs of a source with an even number of slots, or NULL with the job failed.
 */
pg_people *pg_people_open(pg_job *job, const pg_source *source, int32_t capacity);

/* Replaces what is loaded by SNPs [first, first + n_snps). */
bool pg_people_load(pg_job *job, pg_people *people, int32_t first, int32_t n_snps);

/* Adds the sums over some SNPs to those over others. */
void pg_add_person(pg_person *sum, const pg_person *part);

static inline uint64_t *pg_planes_of(const pg_people *people, int64_t person) {
  return people->planes + person * PG_PERSON_PLANES * people->words;
}

#endif
