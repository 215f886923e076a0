/* Between matrices of allele counts, with a column per SNP, and packed genotypes. */
#ifndef PG_IO_MATRIX_H
#define PG_IO_MATRIX_H

#include "io/source.h"

/* The count of a missing call. It is also R's NA. */
#define PG_MISSING_COUNT INT32_MIN

/* Fills the `bytes` of a store: of PG_CODEC_PACKED from counts, or PG_CODEC_PLANES from alleles. */
bool pg_pack_matrix(pg_job *job, const int32_t *counts, const pg_store *store, uint8_t *bytes);

/* Each row takes the next one or two slots of the source, as its `ploidy` says. */
bool pg_unpack_matrix(pg_job *job, const pg_source *source, int32_t n_rows, const int32_t *ploidy,
                      int32_t *counts);

/* Writes a record of PG_CODEC_PLANES for each SNP of the source. */
bool pg_copy_source(pg_job *job, const pg_source *source, uint8_t *records);

#endif
