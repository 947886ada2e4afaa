/* The shim's part in malloc and free: the `alloc` site and the quarantine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

extern bool heap_is_a_site;

/* Past the shim. Neither may be called under the guard. */
void heap_real_free(void *block);
void *heap_real_malloc(size_t size);
