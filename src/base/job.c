#include "base/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef PG_ASAN
#include <sanitizer/asan_interface.h>
#endif

enum { CACHE_LINE = 64 };

/* Sits directly before the memory that it describes. */
struct pg_resource {
  pg_resource *older, *newer;
  void *allocation;
  size_t bytes;
  void (*release)(void *handle);
  void *handle;
};

bool pg_fail(pg_job *job, pg_status status, const char *format, ...) {
  char message[sizeof job->message];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(message, sizeof message, format, values);
  va_end(values);
  PG_OMP(critical(pg_job))
  if (job->status == PG_OK) {
    memcpy(job->message, message, strlen(message) + 1);
    __atomic_store_n(&job->status, status, __ATOMIC_RELEASE);
  }
  return false;
}

bool pg_failed(const pg_job *job) {
  return __atomic_load_n(&job->status, __ATOMIC_ACQUIRE) != PG_OK;
}

static pg_resource *resource_of(void *memory) {
  return (pg_resource *)memory - 1;
}

void pg_prefer_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t huge_page = (size_t)1 << 21, lead = -(uintptr_t)memory % huge_page;
  if (bytes >= lead + huge_page) (void)madvise((char *)memory + lead, bytes - lead, MADV_HUGEPAGE);
#else
  (void)memory;
  (void)bytes;
#endif
}

void *pg_alloc(pg_job *job, int64_t count, size_t size) {
  const size_t overhead = sizeof(pg_resource) + CACHE_LINE;
  const bool fits = count >= 0 && (uint64_t)count <= (PTRDIFF_MAX - overhead) / PG_MAX(size, 1);
  char *allocation = fits ? calloc(1, (size_t)count * size + overhead) : NULL;
  if (allocation == NULL) {
    pg_fail(job, PG_ERROR_MEMORY, "Can't allocate %.0f MB. Select fewer samples or SNPs.",
            (double)count * (double)size / 1e6);
    return NULL;
  }
  void *memory = allocation + overhead - (uintptr_t)(allocation + overhead) % CACHE_LINE;
  pg_resource *resource = resource_of(memory);
  resource->allocation = allocation;
  resource->bytes = (size_t)count * size;
  pg_prefer_huge_pages(memory, resource->bytes);
#ifdef PG_ASAN /* or short overruns would hide in what alignment leaves over */
  char *end = (char *)memory + resource->bytes;
  ASAN_POISON_MEMORY_REGION(end, (size_t)(allocation + overhead + resource->bytes - end));
#endif
  PG_OMP(critical(pg_job)) {
    resource->older = job->resources;
    if (resource->older != NULL) resource->older->newer = resource;
    job->resources = resource;
  }
  return memory;
}

void *pg_grow(pg_job *job, void *memory, int64_t count, size_t size) {
  void *grown = pg_alloc(job, count, size);
  if (grown != NULL && memory != NULL) {
    memcpy(grown, memory, PG_MIN(resource_of(memory)->bytes, resource_of(grown)->bytes));
    pg_free(job, memory);
  }
  return grown;
}

void *pg_reserve(pg_job *job, void *memory, int64_t count, size_t size) {
  if (memory != NULL && (uint64_t)count <= resource_of(memory)->bytes / size) return memory;
  pg_free(job, memory);
  return pg_alloc(job, count, size);
}

void pg_free(pg_job *job, void *memory) {
  if (memory == NULL) return;
  const pg_resource *resource = resource_of(memory);
  PG_OMP(critical(pg_job)) {
    if (resource->older != NULL) resource->older->newer = resource->newer;
    if (resource->newer != NULL) resource->newer->older = resource->older;
    if (job->resources == resource) job->resources = resource->older;
  }
  if (resource->release != NULL) resource->release(resource->handle);
  free(resource->allocation);
}

bool pg_defer(pg_job *job, void (*release)(void *handle), void *handle) {
  void *memory = pg_alloc(job, 0, 1);
  if (memory == NULL) {
    release(handle);
    return false;
  }
  resource_of(memory)->release = release;
  resource_of(memory)->handle = handle;
  return true;
}

void pg_job_end(pg_job *job) {
  while (job->resources != NULL)
    pg_free(job, job->resources + 1);
}

void pg_progress(const pg_job *job, double fraction) {
  if (job->on_progress != NULL) job->on_progress(job->context, fraction);
}

int32_t pg_threads(const pg_job *job, int64_t tasks) {
  return (int32_t)PG_MAX(1, PG_MIN(job->threads, tasks));
}

int32_t pg_thread_id(void) {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}

int32_t pg_threads_available(void) {
#ifdef _OPENMP
  return PG_MIN(omp_get_max_threads(), omp_get_thread_limit());
#else
  return 0;
#endif
}
