#ifndef PG_GLUE_FSTATS_H
#define PG_GLUE_FSTATS_H

#include "fstats/panel.h"
#include "glue/glue.h"

/* Fills `panel` from what R's sweep_shard() describes. False with the job failed. */
bool pg_panel_from(pg_job *job, SEXP args, pg_panel *panel);

#endif
