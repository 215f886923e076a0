/* What the harnesses share. */
#ifndef PG_FUZZ_H
#define PG_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char fuzz_path[] = "/tmp/popgeom-fuzz-XXXXXX";

static inline void fuzz_remove_file(void) {
  (void)unlink(fuzz_path);
}

/* The path of a file that holds these bytes until the next call. */
static inline const char *fuzz_file(const uint8_t *data, size_t size) {
  static int file = -1;
  if (file < 0 && ((file = mkstemp(fuzz_path)) < 0 || atexit(fuzz_remove_file) != 0)) abort();
  if (pwrite(file, data, size, 0) != (ssize_t)size || ftruncate(file, (off_t)size) != 0) abort();
  return fuzz_path;
}

#endif
