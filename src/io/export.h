/* Writes a source as the records of a VCF, or of a PLINK or packed EIGENSTRAT file set. */
#ifndef PG_IO_EXPORT_H
#define PG_IO_EXPORT_H

#include "io/export_sites.h"
#include "io/source.h"

typedef enum {
  PG_EXPORT_BED,
  PG_EXPORT_GENO,
  PG_EXPORT_BIM, /* this and those below need `sites` */
  PG_EXPORT_SNP,
  PG_EXPORT_VCF, /* this and the next need `separators` */
  PG_EXPORT_BGZF
} pg_export_format;

typedef struct {
  pg_export_format format;
  const char *path, *shown_path; /* where to write, and what errors call it */
  int32_t n_samples;             /* each has one slot of the source, or each has two */
  bool other_allele;             /* count the allele that the source does not */
  const uint8_t *header;         /* of a .geno file, as long as each of its records is to be */
  int64_t header_size;
  pg_export_sites sites;
  const uint8_t *separators; /* for each sample '|' or '/', or 0 to write its first slot alone */
} pg_export;

/* Writes the header and a record for each SNP. Every write is checked, and so is the closing. */
bool pg_export_source(pg_job *job, const pg_source *source, const pg_export *plan);

#endif
