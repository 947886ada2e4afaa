/* The shim's malloc and free, which serve the `alloc` site and the quarantine. */
#pragma once

#include <stdbool.h>

/* Call it after faults_start, without the lock. From then on, the functions that this job's rules
 * have no use for pass straight through to the real allocator. */
void heap_hooks_choose(void);

/* False if the program has an allocator of its own, or a sanitizer's. Call it without the lock,
 * after heap_hooks_choose. */
bool heap_hooks_see_blocks(void);
