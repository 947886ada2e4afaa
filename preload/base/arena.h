/* The shim's allocator. The job's heap is what is under test: it may be corrupt, failing on
 * purpose, or locked by the code that a signal interrupted. */
#pragma once

#include <stddef.h>

/* Zeroed, and never NULL. */
void *arena_alloc(size_t size);
void arena_free(void *block, size_t size);

/* Spreads a word over the top bits of the product, for the tables that are not uthash's. */
#define GOLDEN_MULTIPLIER 0x9e3779b97f4a7c15U

#define uthash_malloc(size) arena_alloc(size)
#define uthash_free(block, size) arena_free(block, size)
#include <uthash.h>
#include <utlist.h>
