/* A job is one call into the core. It owns every resource of that call, so that an error or an
 * interrupt releases them all in one place. Core functions return false after pg_fail(). */
#ifndef PG_BASE_JOB_H
#define PG_BASE_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* GCC leaves a loop scalar if a branch guards arithmetic that could trap. R turns no trap on, and
 * no result changes. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-trapping-math")
#endif

#define PG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PG_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define PG_ROUND_UP(a, b) (PG_CEIL_DIV(a, b) * (b))

/* An OpenMP directive. Without threads, most compilers still follow those that vectorise. */
#if defined(_OPENMP) || defined(PG_OPENMP_SIMD)
#define PG_PRAGMA(text) _Pragma(#text)
#define PG_OMP(...) PG_PRAGMA(omp __VA_ARGS__)
#else
#define PG_OMP(...)
#endif

typedef enum {
  PG_OK,
  PG_ERROR_MEMORY,
  PG_ERROR_FILE,   /* cannot be opened, read or written */
  PG_ERROR_FORMAT, /* not what its format promises */
  PG_ERROR_LIMIT,  /* past a documented limit */
  PG_ERROR_DATA    /* well formed, but the analysis is undefined on it */
} pg_status;

/* Instruction sets in rising order. Each level includes those before it. */
typedef enum { PG_SIMD_PORTABLE, PG_SIMD_AVX2, PG_SIMD_AVX512 } pg_simd;

typedef struct pg_resource pg_resource;

/* Zero it, then set `threads` and, if wanted, `simd` and `on_progress`. */
typedef struct {
  int32_t threads;
  pg_simd simd;
  void (*on_progress)(void *context, double fraction);
  void *context;
  pg_status status;
  char message[2048];
  pg_resource *resources;
} pg_job;

/* Records the job's first error and returns false. Thread-safe. */
bool pg_fail(pg_job *job, pg_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool pg_failed(const pg_job *job);

/* Zeroed memory on a cache-line boundary, or NULL with the job failed. Thread-safe. */
void *pg_alloc(pg_job *job, int64_t count, size_t size);
#define PG_NEW(job, type, count) ((type *)pg_alloc(job, count, sizeof(type)))

/* Moves `memory` (or NULL) into a larger allocation. On failure it stays valid. */
void *pg_grow(pg_job *job, void *memory, int64_t count, size_t size);

/* `memory` (or NULL) if it is large enough, or else a new allocation in its place. */
void *pg_reserve(pg_job *job, void *memory, int64_t count, size_t size);

/* For large, untouched memory: faulting in small pages costs more than most work done on them. */
void pg_prefer_huge_pages(void *memory, size_t bytes);

/* Releases memory before the job ends. NULL is fine. */
void pg_free(pg_job *job, void *memory);

/* Has release(handle) called when the job ends, or at once if this fails. Thread-safe. */
bool pg_defer(pg_job *job, void (*release)(void *handle), void *handle);

/* Releases everything, newest first. Calling it twice is harmless. */
void pg_job_end(pg_job *job);

/* Reports progress in [0, 1]. An interrupt leaves from here by a long jump, so call it only
 * outside parallel regions, and hold nothing that the job does not own. */
void pg_progress(const pg_job *job, double fraction);

/* The team size for a parallel region over `tasks` pieces of work. */
int32_t pg_threads(const pg_job *job, int64_t tasks);
int32_t pg_thread_id(void);

/* 0 in a build without OpenMP. */
int32_t pg_threads_available(void);

#endif
