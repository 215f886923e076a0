#include "aspca/lbfgs.h"

#include "base/small.h"

bool pg_iterate_init(pg_job *job, pg_iterate *point, int64_t n) {
  *point = (pg_iterate){PG_NEW(job, double, n), PG_NEW(job, double, n), PG_NEW(job, double, n)};
  return !pg_failed(job);
}

bool pg_lbfgs_init(pg_job *job, pg_lbfgs *history, int64_t n) {
  *history = (pg_lbfgs){.n = n, .remainder = PG_NEW(job, double, n)};
  for (int32_t i = 0; i < PG_LBFGS_MEMORY; i++)
    pg_iterate_init(job, &history->changes[i], n);
  return !pg_failed(job);
}

void pg_lbfgs_remember(pg_lbfgs *history, const pg_iterate *from, const pg_iterate *to) {
  const pg_iterate change = history->changes[PG_LBFGS_MEMORY - 1];
  for (int64_t i = 0; i < history->n; i++) {
    change.position[i] = to->position[i] - from->position[i];
    change.gradient[i] = to->gradient[i] - from->gradient[i];
    change.em_step[i] = to->em_step[i] - from->em_step[i];
  }
  memmove(history->changes + 1, history->changes, (PG_LBFGS_MEMORY - 1) * sizeof change);
  history->changes[0] = change;
  const bool curves_up = pg_dot(change.position, change.gradient, history->n) > 0;
  history->length = curves_up ? PG_MIN(history->length + 1, PG_LBFGS_MEMORY) : 0;
}

void pg_lbfgs_step(const pg_lbfgs *history, const pg_iterate *point,
                   void (*stretch)(const void *context, double *step), const void *context,
                   double *step) {
  const int64_t n = history->n;
  double shares[PG_LBFGS_MEMORY], curvatures[PG_LBFGS_MEMORY];
  pg_copy(history->remainder, point->gradient, n);
  pg_copy(step, point->em_step, n);
  for (int32_t i = 0; i < history->length; i++) {
    const pg_iterate *change = &history->changes[i];
    curvatures[i] = pg_dot(change->position, change->gradient, n);
    shares[i] = pg_dot(change->position, history->remainder, n) / curvatures[i];
    pg_add(history->remainder, -shares[i], change->gradient, n);
    pg_add(step, -shares[i], change->em_step, n);
  }
  stretch(context, step);
  for (int32_t i = history->length; i-- > 0;) {
    const pg_iterate *change = &history->changes[i];
    pg_add(step, -shares[i] - pg_dot(change->gradient, step, n) / curvatures[i], change->position,
           n);
  }
}
