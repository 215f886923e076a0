/* Writes a source as the records of a VCF or of a PLINK .bed or .bim file. */
#ifndef PG_EXPORT_H
#define PG_EXPORT_H

#include "io/export_sites.h"
#include "io/source.h"

typedef enum { PG_EXPORT_BED, PG_EXPORT_BIM, PG_EXPORT_VCF, PG_EXPORT_BGZF } pg_export_format;

typedef struct {
  pg_export_format format;
  const char *path, *shown_path; /* where to write, and what errors call it */
  int32_t n_samples;             /* each has one slot of the source, or each has two */
  pg_export_sites sites;         /* for all but .bed */
  /* The rest is for VCF. */
  const char *header;
  const uint8_t *separators; /* for each sample '|' or '/', or 0 to write its first slot alone */
} pg_export;

bool pg_export_source(pg_job *job, const pg_source *source, const pg_export *plan);

#endif
