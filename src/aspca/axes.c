#include "aspca/axes.h"

#include "base/eigen.h"
#include "base/linalg.h"
#include "base/small.h"

/* A PC this much smaller than the first is the rounding of single precision. */
static const double NEGLIGIBLE = 1e-7;

bool pg_axes_init(pg_job *job, pg_axes *axes, int32_t k) {
  if (k > PG_MAX_PCS) return pg_fail(job, PG_ERROR_LIMIT, "A fit can have %d PCs.", PG_MAX_PCS);
  const int64_t size = (int64_t)k * k;
  *axes = (pg_axes){
      .k = k,
      .centre = PG_NEW(job, double, k),
      .to_scores = PG_NEW(job, double, size),
      .to_loadings = PG_NEW(job, double, size),
      .squares = PG_NEW(job, double, k),
      .certainty = PG_NEW(job, double, k),
      .weight = PG_NEW(job, double, k),
      .scratch = PG_NEW(job, double, 3 * size),
  };
  return !pg_failed(job);
}

static double mass_of(const pg_data *data, int64_t row) {
  return data->row_weight[row] * data->coverage[row];
}

static void mean_of_rows(const pg_data *data, int64_t k, const double *scores, double *mean) {
  double mass = 0;
  pg_zero(mean, k);
  for (int64_t row = 0; row < data->n_rows; row++) {
    pg_add(mean, mass_of(data, row), scores + row * k, k);
    mass += mass_of(data, row);
  }
  pg_scaled(mean, 1 / mass, mean, k);
}

void pg_centre_rows(const pg_data *data, int64_t k, double *scores, double *centre) {
  mean_of_rows(data, k, scores, centre);
  for (int64_t row = 0; row < data->n_rows; row++)
    pg_add(scores + row * k, -1, centre, k);
}

/* The weighted cross-products of the rows about their mean. */
static void scatter_of(const pg_data *data, int64_t k, const double *scores, double *mean,
                       double *scatter) {
  mean_of_rows(data, k, scores, mean);
  pg_zero(scatter, k * k);
  for (int64_t row = 0; row < data->n_rows; row++, scores += k) {
    for (int64_t pc = 0; pc < k; pc++)
      pg_add(scatter + pc * k, mass_of(data, row) * (scores[pc] - mean[pc]), scores, k);
  }
}

static void multiply(pg_transpose op, int32_t k, const double *a, const double *b,
                     double *product) {
  pg_gemm(op, PG_AS_IS, k, k, k, 1, a, k, b, k, 0, product, k);
}

static double quadratic_form(int64_t k, const double *matrix, const double *vector) {
  double sum = 0;
  for (int64_t pc = 0; pc < k; pc++)
    sum += vector[pc] * pg_dot(matrix + pc * k, vector, k);
  return sum;
}

bool pg_matrix_power(pg_job *job, int32_t k, double *matrix, double floor, double power) {
  double *vectors = PG_NEW(job, double, ((int64_t)k * (k + 1))), *values = vectors;
  if (vectors == NULL) return false;
  values += (int64_t)k * k;
  pg_copy(vectors, matrix, (int64_t)k * k);
  if (!pg_leading_eigen(job, k, vectors, k, values)) return false;
  for (int64_t pc = 0; pc < k; pc++)
    pg_scaled(vectors + pc * k, pow(fmax(values[pc], floor), power / 2), vectors + pc * k, k);
  pg_gemm(PG_AS_IS, PG_TRANSPOSED, k, k, k, 1, vectors, k, vectors, k, 0, matrix, k);
  pg_free(job, vectors);
  return true;
}

static double weight_of(const pg_axes *axes, const pg_data *data, const double *scores,
                        int64_t pc) {
  const int64_t k = axes->k;
  const double *map = axes->to_scores + pc * k, centre = pg_dot(axes->centre, map, k);
  double sum = 0;
  for (int64_t row = 0; row < data->n_rows; row++) {
    const double score = pg_dot(scores + row * k, map, k) - centre;
    sum += data->emphasis[row] * mass_of(data, row) * score * score;
  }
  return sum / axes->squares[pc];
}

/* With S'S = R R, the product A S' has the singular values of A R, whose right singular vectors V
 * are the eigenvectors of R A'A R. */
bool pg_axes_find(pg_axes *axes, const pg_model *model, const double *scores) {
  pg_job *job = model->data->job;
  const int32_t k = axes->k;
  const int64_t size = (int64_t)k * k;
  double *scatter = axes->scratch, *root = scatter + size, *vectors = root + size;
  scatter_of(model->data, k, scores, axes->centre, scatter);
  pg_copy(root, model->mean_moments, size);
  if (!pg_matrix_power(job, k, root, 0, 0.5)) return false;
  multiply(PG_AS_IS, k, scatter, root, axes->to_scores);
  multiply(PG_TRANSPOSED, k, root, axes->to_scores, vectors);
  if (!pg_leading_eigen(job, k, vectors, k, axes->squares)) return false;
  multiply(PG_AS_IS, k, root, vectors, axes->to_scores);
  multiply(PG_AS_IS, k, scatter, axes->to_scores, axes->to_loadings);
  for (axes->rank = 0; axes->rank < k; axes->rank++) {
    const int64_t pc = axes->rank;
    if (!(axes->squares[pc] > NEGLIGIBLE * axes->squares[0])) break;
    double *loadings = axes->to_loadings + pc * k;
    pg_scaled(loadings, 1 / axes->squares[pc], loadings, k);
    axes->certainty[pc] = 1 / quadratic_form(k, model->moments, loadings);
    axes->weight[pc] = weight_of(axes, model->data, scores, pc);
  }
  return true;
}

void pg_axes_movement(const pg_axes *axes, const pg_data *data, const double *change,
                      double *movement) {
  const int64_t k = axes->k;
  scatter_of(data, k, change, movement, axes->scratch);
  for (int64_t pc = 0; pc < axes->rank; pc++)
    movement[pc] =
        sqrt(fabs(quadratic_form(k, axes->scratch, axes->to_scores + pc * k)) / axes->squares[pc]);
}

void pg_map_rows(const pg_job *job, const double *rows, int64_t n, int64_t k, const double *map,
                 int64_t width, double *to) {
  (void)job; /* without OpenMP */
  PG_OMP(parallel for num_threads(pg_threads(job, n * k * width >> 17)))
  for (int64_t row = 0; row < n; row++) {
    double product[PG_MAX_PCS + 1];
    for (int64_t column = 0; column < width; column++)
      product[column] = pg_dot(rows + row * k, map + column * k, k);
    pg_copy(to + row * width, product, width);
  }
}
