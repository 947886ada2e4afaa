/* Unwinds stacks with libunwind, which it loads privately with dlopen. If the shim linked it, its
 * _Unwind_* functions would take over a C++ program's exception handling. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it without the lock. Returns NULL, or the reason for the failure. */
const char *unwinder_load(void);

enum {
    UNWINDER_MOST_FRAMES = 64
};

/* Lists the return addresses of the running stack, from `first` outwards, and returns how many.
 * This and the next function are for use inside with_ample_stack. */
unsigned unwinder_backtrace(void **addresses, unsigned most, const void *first);

/* Finds how far above `base` the running stack stores each of the return addresses. */
bool unwinder_locate(void *const *addresses, unsigned count, const char *base, uint32_t *offsets);

/* Drops what is known about code addresses, after a library has been unloaded. */
void unwinder_forget_code(void);
