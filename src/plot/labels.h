/* Places labels off the points, off each other and off each other's lines. */
#ifndef PG_PLOT_LABELS_H
#define PG_PLOT_LABELS_H

#include "base/job.h"

/* In millimetres. */
typedef struct {
  double x, y;
} pg_point;

typedef struct {
  int32_t n_labels, n_obstacles;
  const pg_point *at, *half; /* each label's point, and half of its width and height */
  const pg_point *obstacles;
  pg_point panel; /* the corner opposite 0 */
} pg_label_layout;

/* Gives each label in turn the best of its possible places, until none moves. Writes its `centre`,
 * the `end` of its line, and whether it `has_line`. */
bool pg_place_labels(pg_job *job, const pg_label_layout *labels, pg_point *centre, pg_point *end,
                     int32_t *has_line);

#endif
