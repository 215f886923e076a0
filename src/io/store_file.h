/* Reads byte ranges of a store. Files are not mapped: one that shrank would crash the process. */
#ifndef PG_IO_STORE_FILE_H
#define PG_IO_STORE_FILE_H

#include "io/store.h"

/* Start from PG_NO_STORE_FILE. */
typedef struct {
  pg_job *job;
  const pg_store *store;
  int descriptor;
  int64_t modified;
} pg_store_file;

#define PG_NO_STORE_FILE(job) ((pg_store_file){(job), NULL, -1, 0})

/* Turns `file` to this store, and closes any that it had. Here and below, false means that the
 * job has failed. */
bool pg_store_open(pg_store_file *file, const pg_store *store);

/* Opens the store again, if it has been closed. It must still be as pg_store_open() found it. */
bool pg_store_reopen(pg_store_file *file);

/* Copies exactly `n_bytes`, from byte `start` of the file or memory. The range must lie within
 * the store's size. */
bool pg_store_read(const pg_store_file *file, int64_t start, int64_t n_bytes, uint8_t *to);

/* Fails if the file has been written to since pg_store_open(). */
bool pg_store_unchanged(const pg_store_file *file);

/* Takes a pg_store_file, as pg_defer() wants. Closing twice is harmless. */
void pg_store_close(void *handle);

#endif
