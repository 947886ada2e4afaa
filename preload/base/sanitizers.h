/* Lets the shim live in a program that was built with a sanitizer. */
#pragma once

#include <stdbool.h>

/* Whether a sanitizer with an allocator of its own is loaded. Needs no lock. */
bool sanitizer_owns_heap(void);

/* ThreadSanitizer cannot see the shim's lock, but sees what the C library does under it. Telling it
 * of the lock would order the program's threads, and so hide their real races. */
void sanitizer_ignore_accesses(bool ignores);
