/* The SNPs' side of the model x_ij = s_j0 + a_i . s_j. A shard holds some SNPs and their loadings,
 * and answers a request with sums for each row. The sums of several shards add up, so a fit does
 * not know whether its SNPs are on this machine or on many. */
#ifndef PG_ASPCA_SHARD_H
#define PG_ASPCA_SHARD_H

#include "aspca/sweep.h"
#include "base/small.h"

/* How each SNP's loadings follow from the scores. */
typedef enum {
  PG_RULE_COVARIANCE, /* Y'a, with missing calls at the SNP's mean */
  PG_RULE_POSTERIOR,  /* the posterior under a normal prior, with a flat prior for s_j0 */
  PG_RULE_GRADIENT,   /* one step of Text S1 from those held, with s_j0 at the observed mean */
  PG_RULE_FIXED       /* those held */
} pg_rule;

/* The array of a request has these, and then the scores: n_rows x k. */
enum {
  PG_ASK_RULE,
  PG_ASK_K,
  PG_ASK_NOISE,  /* PG_RULE_POSTERIOR: the share of a SNP's variance that is noise */
  PG_ASK_GAIN,   /* PG_RULE_COVARIANCE: if not 0, loadings are multiplied by it and rounded */
  PG_ASK_RATE,   /* PG_RULE_GRADIENT: the learning rate */
  PG_ASK_ACCEPT, /* PG_RULE_GRADIENT: whether to hold the loadings of the last request first */
  PG_ASK_SCORES
};

/* The array of an answer has three parts: X s, which is n_rows x k; each row's sum over its called
 * slots of (s_j0, s_j) times its transpose, packed, or for PG_RULE_COVARIANCE of s_j0 s_j; and
 * these totals. The last is two packed matrices: the sum of that product over all SNPs, and of its
 * expectation. */
enum { PG_TOTAL_EXPLAINED, PG_TOTAL_LOG_DETERMINANT, PG_TOTAL_SQUARES };

static inline int64_t pg_call_width(pg_rule rule, int64_t k) {
  return rule == PG_RULE_COVARIANCE ? k : pg_pairs(k + 1);
}

static inline int64_t pg_answer_length(pg_rule rule, int64_t n_rows, int64_t k) {
  return n_rows * (k + pg_call_width(rule, k)) + PG_TOTAL_SQUARES + 2 * pg_pairs(k + 1);
}

/* The nearest whole number to one below 2^51. Unlike rint(), it vectorises on every processor. */
PG_INLINE double pg_nearest(double value) {
  const double shifted = value + 0x1.8p52;
  return shifted - 0x1.8p52;
}

typedef struct {
  pg_job *job;
  pg_tiling *tiling;
  int32_t n_rows, n_snps;
  const double *row_weight;
  const double *snp_mean;
  const double *snp_weight;   /* 0 for a SNP that does not vary */
  const double *snp_variance; /* its weighted sum of squares per degree of freedom */
  double *held, *latest;      /* loadings, n_snps x (k + 1); `latest` are of the last request */

  /* The caller may set the sweep's after_tile and progress. The rest is the shard's own. */
  pg_sweep sweep;
  pg_rule rule;
  int64_t k;
  double noise, gain, rate;
} pg_shard;

/* Makes one sweep, and writes its pg_answer_length() sums. False with the shard's job failed. */
bool pg_shard_answer(pg_shard *shard, const double *request, double *answer);

#endif
