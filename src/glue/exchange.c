/* Two directories trade names in one step, which R's file.rename() cannot do. */
#define _GNU_SOURCE /* NOLINT: the C library's own name for its extensions */
#include <fcntl.h>
#include <stdio.h>

#include "glue/glue.h"

/* FALSE, with nothing changed, where the system or the disk cannot do it. */
PG_ROUTINE(exchange_paths) {
  (void)job;
#if defined(RENAME_EXCHANGE)
  const char *first = pg_path(args, "first"), *second = pg_path(args, "second");
  return Rf_ScalarLogical(renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0);
#else
  (void)args;
  return Rf_ScalarLogical(FALSE);
#endif
}
