/* Follows one thread out of the functions on its stack, as a debugger's `next` does: it steps
 * through each of them by single instructions, and lets the functions that they call run at full
 * speed up to a breakpoint. The hooks, the C library and Open MPI's polling therefore never run in
 * single steps. */
#pragma once

#include "preload/base/processor.h"
#include "preload/stacks/stacks.h"

/* Called with the lock held, from a signal handler that interrupted the code being followed. */
struct stepper_events {
    /* A function on the stack has resumed at its return address. Its own is `returns_to`, or NULL
     * if that is not known. */
    void (*resumed)(const struct registers *registers, const void *returns_to);
    /* It is about to run this instruction. */
    void (*stepped)(const void *instruction);
    /* It makes a call. `earlier` has the registers from when its last callee had returned. */
    void (*calls)(const struct registers *now, const struct registers *earlier);
    /* It is about to run at full speed, and may crash or hang before the next event. */
    void (*paused)(void);
};

/* Follows the functions of Open MPI at the top of the current stack, and with `enters_program` the
 * program's below them too. Returns NULL, or why that cannot be done here. */
const char *stepper_start(const struct stack *stack, bool enters_program,
                          const struct stepper_events *events);

bool stepper_is_running(void);

/* Does nothing on any thread but the one that is being followed. */
void stepper_stop(void);
