#include "io/store_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
static int64_t pread(int descriptor, void *to, size_t n_bytes, int64_t start) {
  return _lseeki64(descriptor, start, SEEK_SET) < 0 ? -1 : read(descriptor, to, (unsigned)n_bytes);
}
#else
#define O_BINARY 0
#endif

static bool cannot_read(const pg_store_file *file) {
  return pg_fail(file->job, PG_ERROR_FILE, "Can't read '%s': %s.", file->store->path,
                 strerror(errno));
}

static bool has_changed(const pg_store_file *file) {
  return pg_fail(file->job, PG_ERROR_FILE, "'%s' changed while it was being read. Read it again.",
                 file->store->path);
}

bool pg_store_open(pg_store_file *file, const pg_store *store) {
  pg_store_close(file);
  file->store = store;
  if (store->path == NULL) return true;
  struct stat status;
  file->descriptor = open(store->path, O_RDONLY | O_BINARY);
  if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) return cannot_read(file);
  file->modified = status.st_mtime;
  return true;
}

bool pg_store_reopen(pg_store_file *file) {
  if (file->store == NULL || file->descriptor >= 0) return true;
  const int64_t modified = file->modified;
  return pg_store_open(file, file->store) && (file->modified == modified || has_changed(file));
}

bool pg_store_read(const pg_store_file *file, int64_t start, int64_t n_bytes, uint8_t *to) {
  if (file->store->path == NULL) {
    memcpy(to, file->store->bytes + start, (size_t)n_bytes);
    return true;
  }
  for (int64_t done = 0; done < n_bytes;) {
    const int64_t got = pread(file->descriptor, to + done, (size_t)(n_bytes - done), start + done);
    if (got == 0) return has_changed(file);
    if (got < 0 && errno != EINTR) return cannot_read(file);
    done += PG_MAX(got, 0);
  }
  return true;
}

bool pg_store_unchanged(const pg_store_file *file) {
  if (file->descriptor < 0) return true;
  struct stat status;
  if (fstat(file->descriptor, &status) != 0) return cannot_read(file);
  return (status.st_size == file->store->size && status.st_mtime == file->modified) ||
         has_changed(file);
}

void pg_store_close(void *handle) {
  pg_store_file *file = handle;
  if (file->descriptor >= 0) (void)close(file->descriptor);
  file->descriptor = -1;
}
