/* Recognises the running stack without unwinding it, which costs more than most calls that we wrap.
 * A position has the return addresses of a stack that was seen before, each with its offset from a
 * frame address, the base. The stack is the same if all of them are still there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns NULL for an unknown stack. `depth` is the base, or its distance from where the stack is
 * cut off: frames of varying size must not make two stacks look alike. */
const void *position_recognise(uintptr_t depth, const char *base);

/* Adds the stack that has just not been recognised, from inside with_ample_stack. Returns false if
 * its return addresses cannot be found. They are not copied. */
bool position_add(void *const *addresses, unsigned count, const char *base, const void *stack);

void positions_forget(void);
