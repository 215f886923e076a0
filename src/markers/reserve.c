#include "markers/reserve.h"

#include "base/small.h"
#include "markers/window.h"

static bool starts_haplotype(const pg_reserve_list *reserve, int64_t first, int64_t entry) {
  return entry == first || reserve->haplotypes[entry] != reserve->haplotypes[entry - 1];
}

int64_t pg_count_reserve(pg_job *job, const pg_reserve_list *reserve, int32_t n_markers,
                         int32_t *n_distinct) {
  int64_t first = 0, n_listed = 0, total = 0;
  bool sound = true;
  for (int32_t window = 0; window < reserve->n_windows && sound; window++) {
    const int64_t end = first + reserve->n_reserve[window];
    sound = end >= first && end <= reserve->n_entries && reserve->n_listed[window] >= 0;
    n_distinct[window] = 0;
    for (int64_t entry = first; entry < end && sound; entry++) {
      sound = reserve->points[entry] >= 1 && reserve->points[entry] <= reserve->n_points;
      n_distinct[window] += starts_haplotype(reserve, first, entry);
    }
    n_listed += reserve->n_listed[window];
    total += n_distinct[window];
    first = end;
  }
  if (sound && n_listed == n_markers && total + n_markers <= INT32_MAX) return total;
  pg_fail_windows(job);
  return -1;
}

/* Adds `share` of what markers [from, to) tell about each PC. */
static void add_information(const pg_marker_axes *axes, int64_t from, int64_t to, int64_t k,
                            double share, double *information) {
  for (int64_t marker = from; marker < to; marker++) {
    const double *loadings = axes->loadings + marker * (k + 1) + 1;
    for (int64_t pc = 0; pc < k; pc++)
      information[pc] += share * axes->weights[marker] * loadings[pc] * loadings[pc];
  }
}

/* The mean rises as the weight falls, which leaves the origin where it was. */
static void dilute(const pg_marker_axes *fit, int64_t from, const pg_marker_axes *joined,
                   int64_t to, int64_t width, double n_carriers) {
  const double dilution = 1 + fit->weights[from] / n_carriers;
  joined->haplotypes[to] = fit->haplotypes[from];
  joined->weights[to] = fit->weights[from] / dilution;
  pg_copy(joined->loadings + to * width, fit->loadings + from * width, width);
  joined->loadings[to * width] *= dilution;
}

/* Makes markers of a window's entries, which begin at `first`. Returns the marker after them. */
static int64_t add_reserve(const pg_reserve_list *reserve, int32_t window, int64_t first,
                           const pg_marker_axes *joined, int64_t next) {
  const int64_t width = reserve->k + 1, from = next;
  const double one_carrier = 1 / reserve->n_carriers[window];
  for (int64_t entry = first; entry < first + reserve->n_reserve[window]; entry++) {
    next += starts_haplotype(reserve, first, entry);
    joined->haplotypes[next - 1] = reserve->haplotypes[entry];
    pg_add(joined->loadings + (next - 1) * width, one_carrier,
           reserve->shares + (reserve->points[entry] - 1) * width, width);
  }
  for (int64_t marker = from; marker < next; marker++) {
    joined->weights[marker] = 1 / (joined->loadings[marker * width] + one_carrier);
    joined->loadings[marker * width] = 0;
  }
  return next;
}

bool pg_join_reserve(pg_job *job, const pg_marker_axes *fit, const pg_reserve_list *reserve,
                     const pg_marker_axes *joined, double *own_gain) {
  const int64_t k = reserve->k;
  double *before = PG_NEW(job, double, k), *after = PG_NEW(job, double, k);
  if (before == NULL || after == NULL) return false;
  add_information(fit, 0, fit->n_markers, k, 1, before);
  pg_zero(own_gain, k);
  pg_zero(joined->loadings, joined->n_markers * (k + 1));
  int64_t listed = 0, entry = 0, next = 0;
  for (int32_t window = 0; window < reserve->n_windows; window++) {
    const int64_t first = next;
    for (int32_t i = 0; i < reserve->n_listed[window]; i++)
      dilute(fit, listed++, joined, next++, k + 1, reserve->n_carriers[window]);
    next = add_reserve(reserve, window, entry, joined, next);
    entry += reserve->n_reserve[window];
    const double share_in_fit = 1 / (1 + reserve->n_reserve[window] / reserve->n_carriers[window]);
    add_information(joined, first, next, k, share_in_fit, own_gain);
  }
  add_information(joined, 0, next, k, 1, after);
  for (int64_t pc = 0; pc < k; pc++) {
    own_gain[pc] /= before[pc];
    const double scale = before[pc] / after[pc];
    for (int64_t marker = 0; marker < next; marker++)
      joined->loadings[marker * (k + 1) + 1 + pc] *= scale;
  }
  return true;
}
