#include "plot/labels.h"

#include <math.h>
#include <stdlib.h>

/* A label's possible places are on rings around its point. Only the best few are tested for lines.
 */
enum { N_DIRECTIONS = 32, N_RINGS = 14, N_PLACES = N_DIRECTIONS * N_RINGS, N_SHORTLISTED = 60 };
static const double radii[N_RINGS] = {1.2, 2, 3.2, 4.5, 6, 8, 10, 12, 14.5, 17, 20, 24, 29, 35};

typedef struct {
  pg_point centre, end;
  double cost;
  int32_t index;
  bool has_line;
} place;

/* The obstacles that a label can reach, with their distances from its point. */
typedef struct {
  int32_t n;
  double *x, *y, *distance;
} neighbours;

static inline bool boxes_meet(pg_point a, pg_point a_half, pg_point b, pg_point b_half) {
  const bool across = fabs(a.x - b.x) < a_half.x + b_half.x;
  const bool along = fabs(a.y - b.y) < a_half.y + b_half.y;
  return across & along;
}

static inline double leftness(pg_point from, pg_point to, pg_point point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

static inline bool line_meets_box(pg_point from, pg_point to, pg_point centre, pg_point half) {
  const pg_point middle = {(from.x + to.x) / 2, (from.y + to.y) / 2};
  const pg_point extent = {fabs(to.x - middle.x), fabs(to.y - middle.y)};
  const bool is_near =
      fabs(leftness(from, to, centre)) < 2 * (extent.x * half.y + extent.y * half.x);
  return is_near & boxes_meet(middle, extent, centre, half);
}

static bool lines_cross(pg_point a, pg_point b, pg_point c, pg_point d) {
  return leftness(a, b, c) * leftness(a, b, d) < 0 && leftness(c, d, a) * leftness(c, d, b) < 0;
}

/* A label beside two points needs a line to its own, and room for that line. */
static void charge_obstacles(const neighbours *near, pg_point at, pg_point half, place *option) {
  const pg_point centre = option->centre, end = option->end;
  const pg_point dot = {0.8, 0.8}, beside = {1.6, 1.6}, core = {0.6, 0.6};
  int64_t n_covered = 0, n_beside = 0, n_crossed = 0;
  for (int32_t i = 0; i < near->n; i++) {
    const pg_point point = {near->x[i], near->y[i]};
    n_covered += boxes_meet(centre, half, point, dot);
    n_beside += boxes_meet(centre, half, point, beside) & (near->distance[i] > 0);
    n_crossed += line_meets_box(at, end, point, core) & (near->distance[i] > 2);
  }
  option->cost += 40 * sqrt((double)n_covered) + 4 * sqrt((double)n_crossed);
  if (n_beside > 0) option->cost += option->has_line ? 5 : 8;
}

/* Keeps the obstacles beside the ray in `direction`, which is all that its places can touch. */
static void find_neighbours(const pg_label_layout *labels, int32_t label, pg_point direction,
                            neighbours *near) {
  const pg_point at = labels->at[label], half = labels->half[label];
  const pg_point reach = {2 * half.x + 2, 2 * half.y + 2};
  const double longest = radii[N_RINGS - 1];
  const pg_point end = {at.x + longest * direction.x, at.y + longest * direction.y};
  near->n = 0;
  for (int32_t i = 0; i < labels->n_obstacles; i++) {
    const pg_point point = labels->obstacles[i];
    if (!line_meets_box(at, end, point, reach)) continue;
    near->x[near->n] = point.x;
    near->y[near->n] = point.y;
    near->distance[near->n++] = hypot(point.x - at.x, point.y - at.y);
  }
}

static double side(double part) {
  return fmin(fmax(2 * part, -1), 1);
}

/* A label's places, and what each would cost without other labels. */
static void list_places(const pg_label_layout *labels, int32_t label, neighbours *near,
                        place *places) {
  const pg_point at = labels->at[label], half = labels->half[label];
  const pg_point middle = {labels->panel.x / 2, labels->panel.y / 2};
  for (int32_t turn = 0; turn < N_DIRECTIONS; turn++) {
    const double angle = 2 * acos(-1) * turn / N_DIRECTIONS;
    const pg_point direction = {cos(angle), sin(angle)};
    find_neighbours(labels, label, direction, near);
    for (int32_t ring = 0; ring < N_RINGS; ring++) {
      const int32_t index = ring * N_DIRECTIONS + turn;
      const pg_point end = {at.x + radii[ring] * direction.x, at.y + radii[ring] * direction.y};
      const pg_point centre = {end.x + half.x * side(direction.x),
                               end.y + half.y * side(direction.y)};
      const bool is_outside = fabs(centre.x - middle.x) > middle.x - half.x ||
                              fabs(centre.y - middle.y) > middle.y - half.y;
      places[index] =
          (place){centre, end, radii[ring] + 1000 * is_outside, index, radii[ring] > 2.5};
      charge_obstacles(near, at, half, &places[index]);
    }
  }
}

static int by_cost(const void *left, const void *right) {
  const place *a = left, *b = right;
  if (a->cost == b->cost) return a->index - b->index;
  return a->cost < b->cost ? -1 : 1;
}

/* The best of a label's `places`, given where the first `n_placed` labels are. */
static place best_place(const pg_label_layout *labels, int32_t label, const place *places,
                        const place *placed, int32_t n_placed) {
  const pg_point *at = labels->at, *half = labels->half;
  place options[N_PLACES];
  for (int32_t i = 0; i < N_PLACES; i++) {
    int32_t n_overlapped = 0;
    for (int32_t other = 0; other < n_placed; other++) {
      n_overlapped += (other != label) &
                      boxes_meet(places[i].centre, half[label], placed[other].centre, half[other]);
    }
    options[i] = places[i];
    options[i].cost += 100 * n_overlapped;
  }
  qsort(options, N_PLACES, sizeof(place), by_cost);
  const place *best = options;
  for (place *option = options; option < options + N_SHORTLISTED; option++) {
    int32_t penalty = 0;
    for (int32_t other = 0; other < n_placed; other++) {
      if (other == label) continue;
      penalty += 9 * line_meets_box(at[label], option->end, placed[other].centre, half[other]);
      if (!placed[other].has_line) continue;
      penalty += 9 * line_meets_box(at[other], placed[other].end, option->centre, half[label]) +
                 3 * lines_cross(at[label], option->end, at[other], placed[other].end);
    }
    option->cost += penalty;
    if (option->cost < best->cost) best = option;
  }
  return *best;
}

bool pg_place_labels(pg_job *job, const pg_label_layout *labels, pg_point *centre, pg_point *end,
                     int32_t *has_line) {
  const int32_t n = labels->n_labels, n_rounds = n > 200 ? 1 : 6;
  /* Places are kept only if a later round needs them. */
  const int64_t stride = n_rounds > 1 ? N_PLACES : 0;
  place *places = PG_NEW(job, place, n * stride + N_PLACES), *placed = PG_NEW(job, place, n);
  neighbours near = {.x = PG_NEW(job, double, labels->n_obstacles),
                     .y = PG_NEW(job, double, labels->n_obstacles),
                     .distance = PG_NEW(job, double, labels->n_obstacles)};
  if (pg_failed(job)) return false;
  bool has_moved = true;
  for (int32_t round = 0; round < n_rounds && has_moved; round++) {
    has_moved = round == 0;
    for (int32_t label = 0; label < n; label++) {
      place *own = places + label * stride;
      if (round == 0) list_places(labels, label, &near, own);
      const place best = best_place(labels, label, own, placed, round == 0 ? label : n);
      has_moved |= best.index != placed[label].index;
      placed[label] = best;
      centre[label] = best.centre;
      end[label] = best.end;
      has_line[label] = best.has_line;
      pg_progress(job, (double)label / n);
    }
  }
  return true;
}
