#ifndef PG_GLUE_SHARD_H
#define PG_GLUE_SHARD_H

#include "glue/glue.h"

/* Has the shard behind the `handle` of C_open_shard answer a request. Its failure, and its reports
 * of `progress`, go to `job`. */
bool pg_ask_handle(pg_job *job, SEXP handle, const double *request, double progress,
                   double *answer);

#endif
