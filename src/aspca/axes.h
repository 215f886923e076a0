/* From any factors A and S to ordered, orthogonal PCs: the SVD of their product. Rows count by
 * their weight times their coverage, so that sparse rows cannot claim an axis. */
#ifndef PG_ASPCA_AXES_H
#define PG_ASPCA_AXES_H

#include "aspca/model.h"

enum { PG_MAX_PCS = 200 };

/* Column-major k x k maps: PCs are (A - centre) to_scores, and their loadings S to_loadings. */
typedef struct {
  int32_t k, rank;
  double *centre, *to_scores, *to_loadings;
  double *squares;   /* the squared singular values */
  double *certainty; /* the share of a loading's second moment that its posterior mean has */
  double *weight;    /* the mean emphasis of the rows that make a PC */
  double *scratch;
} pg_axes;

/* Room for the axes of k PCs. Fails past PG_MAX_PCS. */
bool pg_axes_init(pg_job *job, pg_axes *axes, int32_t k);

/* The axes of these scores, n_rows x k, with the moments of the model's last sweep. PCs past `rank`
 * are lost in rounding. */
bool pg_axes_find(pg_axes *axes, const pg_model *model, const double *scores);

/* For each PC, the length of a change of scores relative to its own. */
void pg_axes_movement(const pg_axes *axes, const pg_data *data, const double *change,
                      double *movement);

/* Subtracts the weighted mean of the rows, and stores it in `centre`. */
void pg_centre_rows(const pg_data *data, int64_t k, double *scores, double *centre);

/* Multiplies each of n rows of k values by a k x width map. `to` may be `rows` if width is k. */
void pg_map_rows(const pg_job *job, const double *rows, int64_t n, int64_t k, const double *map,
                 int64_t width, double *to);

/* Raises a symmetric k x k matrix to a power, with its eigenvalues kept above `floor`. */
bool pg_matrix_power(pg_job *job, int32_t k, double *matrix, double floor, double power);

#endif
