/* libunwind, loaded privately: as a dependency of a preload, its _Unwind_* functions would take
 * over a C++ program's exception handling. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Not under the guard. Returns NULL, or the reason for the failure. */
const char *unwinder_load(void);

extern int (*unwinder_backtrace)(void **addresses, int most);

/* Finds how far above `base` the running stack stores each of the return addresses. */
bool unwinder_locate(void *const *addresses, unsigned count, const char *base, uint32_t *offsets);
