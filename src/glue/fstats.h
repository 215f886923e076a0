#ifndef PG_GLUE_FSTATS_H
#define PG_GLUE_FSTATS_H

#include "fstats/grouping.h"
#include "glue/glue.h"

/* Fills `grouping` from what R's sweep_shard() describes. False with the job failed. */
bool pg_grouping_from(pg_job *job, SEXP args, pg_grouping *grouping);

#endif
