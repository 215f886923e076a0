#include "kinship/place.h"

#include "base/small.h"

/* Only a relative of an anchor, or one whose weights fall below this, takes further steps. */
static const double EVEN_WEIGHT = 0.7;
enum { FURTHER_STEPS = 4 };

/* One person's values: by anchor, and last by term. */
typedef struct {
  double *mismatch, *variance, *weight, *residual, *terms;
} person;

/* Sets the weighted residuals, without those of relatives. Returns whether there are any such. */
PG_INLINE bool find_residuals(const pg_anchoring *given, const person *self, bool hides) {
  const int64_t n = given->n_anchors;
  const double least = given->hidden_kinship, squared_z = given->hidden_z * given->hidden_z;
  pg_copy(self->residual, self->mismatch, n);
  for (int64_t term = 0; term < given->n_terms; term++)
    pg_add(self->residual, -self->terms[term], given->design + term * n, n);
  bool any = false;
  for (int64_t anchor = 0; anchor < n; anchor++) {
    const double residual = self->residual[anchor];
    const bool is_hidden =
        hides & (residual * residual > squared_z * self->variance[anchor]) & (residual < -least);
    self->residual[anchor] = is_hidden ? 0 : self->weight[anchor] * residual;
    any |= is_hidden;
  }
  return any;
}

PG_INLINE void take_step(const pg_anchoring *given, const double *squares, const person *self) {
  const int64_t n = given->n_anchors;
  for (int64_t term = 0; term < given->n_terms; term++)
    self->terms[term] += pg_dot(self->residual, given->design + term * n, n) / squares[term];
}

PG_INLINE void place_body(const pg_anchoring *given, const double *squares, int64_t index,
                          const person *self) {
  const int64_t n = given->n_anchors;
  double total = 0, own = 0;
  for (int64_t anchor = 0; anchor < n; anchor++) {
    self->mismatch[anchor] = given->mismatch[anchor * given->n_people + index] - given->own[anchor];
    self->variance[anchor] = given->variance[anchor * given->n_people + index];
    self->weight[anchor] = 1 / (1 + self->variance[anchor] / given->credible_variance);
    total += self->weight[anchor];
    own += self->weight[anchor] * (self->mismatch[anchor] - 0.5);
  }
  total = fmax(total, 1e-290);
  bool is_uneven = false;
  for (int64_t anchor = 0; anchor < n; anchor++) {
    self->weight[anchor] = PG_MIN(self->weight[anchor] * ((double)n / total), 1);
    is_uneven |= self->weight[anchor] < EVEN_WEIGHT;
  }
  pg_zero(self->terms, given->n_terms);
  self->terms[0] = 0.5 + own / total;
  find_residuals(given, self, false);
  take_step(given, squares, self);
  for (int32_t step = 0; step < FURTHER_STEPS; step++) {
    is_uneven |= find_residuals(given, self, true);
    if (!is_uneven) break;
    take_step(given, squares, self);
  }
}

PG_DISPATCH(place, (given, squares, index, self), const pg_anchoring *given, const double *squares,
            int64_t index, const person *self)

bool pg_place_people(pg_job *job, const pg_anchoring *given, double *terms) {
  const int64_t n = given->n_anchors, size = PG_ROUND_UP(4 * n + given->n_terms, 8);
  const int32_t threads = pg_threads(job, given->n_people / 1024);
  double *squares = PG_NEW(job, double, given->n_terms),
         *room = PG_NEW(job, double, (threads * size));
  if (squares == NULL || room == NULL) return false;
  for (int64_t term = 0; term < given->n_terms; term++)
    squares[term] = pg_dot(given->design + term * n, given->design + term * n, n);
  PG_OMP(parallel for schedule(static) num_threads(threads))
  for (int64_t index = 0; index < given->n_people; index++) {
    double *own = room + pg_thread_id() * size;
    const person self = {own, own + n, own + 2 * n, own + 3 * n, own + 4 * n};
    place(job->simd, given, squares, index, &self);
    for (int64_t term = 0; term < given->n_terms; term++)
      terms[term * given->n_people + index] = self.terms[term];
  }
  return true;
}
