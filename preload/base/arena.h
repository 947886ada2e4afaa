/* The shim's own allocator, built on mmap. The shim cannot use the job's heap, because that is
 * under test: it may be corrupt, failing on purpose, or locked by the code that a signal
 * interrupted. */
#pragma once

#include <stddef.h>

/* Returns zeroed memory. It aborts the process rather than return NULL. */
void *arena_alloc(size_t size);
void arena_free(void *block, size_t size);

/* Returns zeroed pages, and needs no lock. */
void *pages_map(size_t size);
