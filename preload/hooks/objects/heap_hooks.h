/* The shim's malloc and free. They serve the `alloc` site, the quarantine, and the tables of heap
 * objects and of the sizes of blocks. */
#pragma once

#include <stdbool.h>

/* Call it without the lock, when the MPI library has been loaded. With another allocator than
 * glibc's, the size of each block is noted from then on. */
void heap_hooks_start(void);

/* Call it after faults_start, without the lock. It switches on the checks that this job's
 * rules need. */
void heap_hooks_choose(void);

/* False if the program's calls reach another malloc before the shim's, or a sanitizer has the heap.
 * Call it without the lock, after heap_hooks_choose. */
bool heap_hooks_see_blocks(void);

/* Follows a block that another thread has made for Open MPI. It may be NULL. */
void heap_hooks_adopt(void *block);
