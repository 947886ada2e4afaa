/* Records the way out of a fault: which instructions each function on the fault's stack ran from
 * then until it returned, and what result it had received. */
#pragma once

#include "preload/stacks/stacks.h"

/* Call it without the lock. */
void way_out_start(void);

/* Whether this is a control run, in which a rule's step is followed, but succeeds. */
bool way_out_is_control(void);

/* A fault is about to be returned to Open MPI from the top of this stack. */
void way_out_follow(const struct stack *stack, uint64_t serial);

/* An error handler is being called, which is as far as Open MPI's own error path goes. The lock
 * need not be held. */
void way_out_at_error_handler(void);

/* A hook is about to pass a communicator to `function`, which releases it. */
void way_out_note_release(const void *communicator, const void *function);
