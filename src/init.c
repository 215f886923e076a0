#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "glue/altrep_labels.h"
#include "glue/altrep_number.h"

/* configure lists every PG_ROUTINE. */
#define PG_DECLARE(name) SEXP pg_call_##name(SEXP settings, SEXP args);
#include "routines.inc"
#undef PG_DECLARE

static const R_CallMethodDef routines[] = {
#define PG_DECLARE(name) {#name, (DL_FUNC)(void (*)(void))pg_call_##name, 2},
#include "routines.inc"
    {NULL, NULL, 0}};

attribute_visible void R_init_popgeom(DllInfo *dll);

void R_init_popgeom(DllInfo *dll) {
  R_registerRoutines(dll, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  pg_register_deferred_numbers(dll);
  pg_register_snp_columns(dll);
}
