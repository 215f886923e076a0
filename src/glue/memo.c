/* A memo is a null external pointer that holds a weak reference to an environment. identical()
 * compares only the pointer's address, and serialisation empties a weak reference. */
#include "glue/glue.h"

PG_ROUTINE(new_memo) {
  (void)job;
  (void)args;
  return R_MakeExternalPtr(NULL, R_NilValue, R_NilValue);
}

/* The environment of `memo`, which becomes `empty` if it has none. */
PG_ROUTINE(open_memo) {
  (void)job;
  SEXP memo = pg_vector(args, "memo", EXTPTRSXP, PG_ANY_LENGTH);
  SEXP held = R_ExternalPtrProtected(memo);
  if (TYPEOF(held) != WEAKREFSXP || Rf_isNull(R_WeakRefValue(held))) {
    held = R_MakeWeakRef(memo, pg_element(args, "empty"), R_NilValue, FALSE);
    R_SetExternalPtrProtected(memo, held);
  }
  return R_WeakRefValue(held);
}
