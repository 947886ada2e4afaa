/* Lends a stack to work that needs more than a small thread or a coroutine may have left. Unwinding
 * alone takes several KiB. There is one spare stack, so the caller must hold the lock. */
#pragma once

#include <ucontext.h>

/* Calls the function: directly if the running stack is known to have room, and else on the spare
 * stack. Such calls do not nest. */
void with_ample_stack(void (*function)(void *context), void *context);

/* On the spare stack, returns the registers with which the thread left its own. Otherwise NULL. */
ucontext_t *spare_stack_origin(void);
