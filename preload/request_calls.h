/* What happens around the calls that make and complete requests. These take the guard themselves.
 * They lie on the path of every message, so the usual case is inlined into each wrapper. */
#pragma once

#include "preload/guard.h"
#include "preload/heap_hooks.h"
#include "preload/recent_requests.h"

void request_made(const struct call_spec *spec, void *const *variable, const void *caller);

/* A wait, a test or MPI_Request_free. Lives in the wrapper's stack frame. */
struct completion {
    void *const *variables;
    size_t count;
    void **before; /* the requests as they were before the call */
    void *room[16];
};

/* The name vouches for the pointer, which an exception from a callback would leave dangling. */
extern _Thread_local struct completing {
    const char *function;
    struct completion *completion;
} completing;

/* The rare cases of the two functions below. The second needs the guard. */
void completion_make_room(struct completion *completion);
void request_take_back_from_table(const void *request, const void *variable);

__attribute__((always_inline)) static inline void completion_begin(struct completion *completion,
                                                                   const char *function,
                                                                   void *const *variables,
                                                                   int count)
{
    completion->variables = variables;
    completion->count = variables && count > 0 ? (size_t)count : 0;
    completion->before = completion->room;
    if (completion->count > COUNT_OF(completion->room))
        completion_make_room(completion);
    for (size_t index = 0; index < completion->count; index++)
        completion->before[index] = variables[index];
    completing.function = function;
    completing.completion = completion;
}

/* Whatever the result: a request that failed is gone too. Persistent ones keep their handle. */
__attribute__((always_inline, flatten)) static inline void
completion_end(struct completion *completion)
{
    bool is_guarded = false;

    completing.function = NULL;
    for (size_t index = 0; shim_is_on && index < completion->count; index++) {
        void *const *variable = &completion->variables[index];
        const void *request = completion->before[index];
        if (*variable == request)
            continue;
        if (!is_guarded)
            guard_enter();
        is_guarded = true;
        if (!recent_request_take_back(request))
            request_take_back_from_table(request, variable);
    }
    if (is_guarded)
        guard_leave();
    if (completion->before != completion->room)
        heap_real_free(completion->before);
}

/* Ends the completion before an error handler runs, if it is the named function. */
void completion_fail_early(const char *function, int error);
