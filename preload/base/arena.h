/* The shim's own allocator, built on mmap. The shim cannot use the job's heap, because that is
 * under test: it may be corrupt, failing on purpose, or locked by the code that a signal
 * interrupted. */
#pragma once

#include <stddef.h>

/* Returns zeroed memory. It aborts the process rather than return NULL. */
void *arena_alloc(size_t size);
void arena_free(void *block, size_t size);

/* The multiplier for the shim's own hash tables, which index by the top bits of the product. */
#define GOLDEN_MULTIPLIER 0x9e3779b97f4a7c15U

#define uthash_malloc(size) arena_alloc(size)
#define uthash_free(block, size) arena_free(block, size)
#include <uthash.h>
#include <utlist.h>

/* Returns zeroed pages, and needs no lock. */
void *pages_map(size_t size);
