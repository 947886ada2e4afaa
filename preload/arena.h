/* The shim's allocator. The job's heap is what is under test: it may be corrupt, failing on
 * purpose, or locked by the code that a signal interrupted. */
#pragma once

#include <stddef.h>

/* Zeroed, and never NULL. */
void *arena_alloc(size_t size);
void arena_free(void *block, size_t size);

#define uthash_malloc(size) arena_alloc(size)
#define uthash_free(block, size) arena_free(block, size)
#include <uthash.h>
#include <utlist.h>
