/* A number that an R function computes when it is first read, as it is by saveRDS(). It is saved
 * as a plain number. Its first datum is the function, and then the number. */
#include "glue/altrep_number.h"

#include "glue/glue.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t deferred_class;

static R_xlen_t deferred_length(SEXP number) {
  (void)number;
  return 1;
}

static void *deferred_pointer(SEXP number, Rboolean writable) {
  (void)writable;
  if (Rf_isFunction(R_altrep_data1(number))) {
    SEXP call = PROTECT(Rf_lang1(R_altrep_data1(number)));
    R_set_altrep_data1(number, Rf_ScalarReal(Rf_asReal(Rf_eval(call, R_BaseEnv))));
    UNPROTECT(1);
  }
  return REAL(R_altrep_data1(number));
}

void pg_register_deferred_numbers(DllInfo *dll) {
  deferred_class = R_make_altreal_class("deferred_number", "popgeom", dll);
  R_set_altrep_Length_method(deferred_class, deferred_length);
  R_set_altvec_Dataptr_method(deferred_class, deferred_pointer);
}

PG_ROUTINE(deferred_number) {
  (void)job;
  return R_new_altrep(deferred_class, pg_vector(args, "compute", CLOSXP, PG_ANY_LENGTH),
                      R_NilValue);
}
