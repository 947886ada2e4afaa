/* The active calls: the wrapped MPI calls that each thread is inside. They nest when Open MPI calls
 * MPI functions itself, and when it runs callbacks of the program that do. */
#pragma once

#include "preload/model/objects.h"
#include "preload/stacks/stacks.h"

struct active_call {
    const struct call_spec *spec;
    const void *caller;
    const struct stack *stack; /* of the call itself */
    const void *stack_address; /* to notice a call that an exception or longjmp has left */
    uint64_t serial;
    uint64_t overlaps; /* how often threads' calls had overlapped when it began */
    /* The program's call that this one is part of. It is this call itself, unless Open MPI made
     * it. */
    struct active_call *program_call;
    struct object *subject; /* what it works on or frees */
    uint32_t creations;
    bool went_wrong;   /* it failed, or a fault fired in it */
    bool lacks_handle; /* it frees something that the program does not hold */
};

enum {
    MAX_CALL_DEPTH = 16
};

struct thread_calls {
    unsigned depth;
    uint32_t number; /* from 1 */
    int32_t id;      /* the kernel's */
    struct active_call stack[MAX_CALL_DEPTH];
};

extern _Thread_local struct thread_calls thread_calls;

/* The kernel's number for this thread. Needs no lock. */
int32_t thread_id(void);

/* These two need no lock, and return NULL outside any call. */
static inline struct active_call *innermost_call(void)
{
    return thread_calls.depth ? &thread_calls.stack[thread_calls.depth - 1] : NULL;
}

static inline struct active_call *current_program_call(void)
{
    return thread_calls.depth ? innermost_call()->program_call : NULL;
}

/* Whether this thread is in the call that tears MPI down, which is not among the active calls. */
static inline bool is_finalizing_thread(void)
{
    return shim.finalizing_call && shim.finalize_thread == thread_calls.number;
}

/* Returns NULL, and pushes nothing, when calls nest too deeply to follow. */
struct active_call *call_push(const struct call_spec *spec, const void *caller,
                              const void *stack_address);
void call_pop(void);

/* Whether no other thread has been inside a wrapped call since this one began. */
bool call_ran_alone(const struct active_call *call);
