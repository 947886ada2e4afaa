/* The allocator that the job would use without the shim, which defines malloc and free itself. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

extern struct allocator {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(free) *free;
} real_heap; /* valid once real_heap_is_found has returned true */

/* The first call looks the functions up with dlsym, so none of these may be called with the lock
 * held. An allocation that dlsym itself makes meanwhile gets NULL, which dlsym can cope with. */
bool real_heap_is_found(void);
void real_free(void *block);
bool real_heap_is_glibc(void);
