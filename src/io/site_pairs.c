#include "io/site_pairs.h"

#include <math.h>

/* The first of `y` that is not below `site`. In sorted tables it is at or just after `guess`. */
static int64_t first_not_below(const double *y, int64_t n, double site, int64_t guess) {
  int64_t low = guess > 0 && y[guess - 1] < site ? guess : 0, step = 1;
  for (; low + step <= n && y[low + step - 1] < site; step *= 2)
    low += step;
  for (step /= 2; step > 0; step /= 2)
    low += low + step <= n && y[low + step - 1] < site ? step : 0;
  return low;
}

int64_t pg_pair_sites(const pg_site_lists *sites, int32_t *x_rows, int32_t *y_rows) {
  int64_t n = 0;
  for (int64_t row = 0, first = 0; row < sites->n_x; row++) {
    const double site = sites->x[row];
    if (isnan(site)) continue;
    first = first_not_below(sites->y, sites->n_y, site, first);
    const int64_t end = PG_MIN(first + PG_MOST_PAIRS_OF_A_ROW, sites->n_y);
    for (int64_t other = first; other < end && sites->y[other] <= site; other++, n++) {
      if (x_rows == NULL) continue;
      x_rows[n] = (int32_t)row + 1;
      y_rows[n] = sites->y_rows[other];
    }
  }
  return n;
}
