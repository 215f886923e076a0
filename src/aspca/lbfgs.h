/* Quasi-Newton acceleration of EM (Jamshidian and Jennrich 1997), with limited memory. The EM step
 * is the gradient times a good inverse Hessian, which the history of steps then corrects. */
#ifndef PG_ASPCA_LBFGS_H
#define PG_ASPCA_LBFGS_H

#include "base/job.h"

enum { PG_LBFGS_MEMORY = 6 };

typedef struct {
  double *position, *gradient, *em_step;
} pg_iterate;

typedef struct {
  int64_t n;
  int32_t length;
  pg_iterate changes[PG_LBFGS_MEMORY]; /* newest first */
  double *remainder;
} pg_lbfgs;

/* Both make zeroed room for vectors of n. */
bool pg_iterate_init(pg_job *job, pg_iterate *point, int64_t n);
bool pg_lbfgs_init(pg_job *job, pg_lbfgs *history, int64_t n);

/* Adds a step to the history, which starts anew if the cost did not curve up along it. */
void pg_lbfgs_remember(pg_lbfgs *history, const pg_iterate *from, const pg_iterate *to);

/* The step to take from a point. stretch() may improve the EM step in place, by a linear map. */
void pg_lbfgs_step(const pg_lbfgs *history, const pg_iterate *point,
                   void (*stretch)(const void *context, double *step), const void *context,
                   double *step);

#endif
