/* The shim's part in malloc and free: the `alloc` site and the quarantine. */
#pragma once

#include <stddef.h>

enum heap_role {
    HEAP_IS_PLAIN,
    HEAP_MAY_HOLD_BLOCKS, /* see quarantine_hold_blocks */
    HEAP_IS_A_SITE,       /* and may hold blocks too */
};

/* Needs no guard. */
void heap_set_up(enum heap_role role);

/* Past the shim. Neither may be called under the guard. */
void heap_real_free(void *block);
void *heap_real_malloc(size_t size);
