/* What happens around the calls that make and complete requests. These functions take the lock
 * themselves. They run for every message, so the usual case is inlined into each wrapper. */
#pragma once

#include "preload/base/lock.h"
#include "preload/base/real_heap.h"
#include "preload/model/request_cache.h"

void request_made(const struct call_spec *spec, void *const *variable, const void *caller);

/* Call this before MPI_Request_free. */
void request_abandoning(void *const *variable);

/* A wait, a test or MPI_Request_free. Lives in the wrapper's stack frame. */
struct completion {
    void *const *variables;
    size_t count;
    void **before; /* the requests as they were before the call */
    void *inline_requests[16];
};

/* The completion that this thread is inside. If an exception from a callback leaves the wrapper,
 * `completion` dangles. It is therefore used only when an error is reported under the name in
 * `function`, which shows that this function is running and has set the pointer. */
extern _Thread_local struct running_completion {
    const char *function;
    struct completion *completion;
} running_completion;

/* The slow paths of completion_begin and completion_end. The second needs the lock held. */
void completion_allocate(struct completion *completion);
void request_release_from_table(const void *request, const void *variable);

__attribute__((always_inline)) static inline void completion_begin(struct completion *completion,
                                                                   const char *function,
                                                                   void *const *variables,
                                                                   int count)
{
    completion->variables = variables;
    completion->count = variables && count > 0 ? (size_t)count : 0;
    completion->before = completion->inline_requests;
    if (completion->count > COUNT_OF(completion->inline_requests))
        completion_allocate(completion);
    for (size_t index = 0; index < completion->count; index++)
        completion->before[index] = variables[index];
    running_completion.function = function;
    running_completion.completion = completion;
}

/* Releases each request whose variable the call has changed. The call's result is ignored, because
 * a request that failed is freed too. A persistent request keeps its handle when it completes. */
__attribute__((always_inline, flatten)) static inline void
completion_end(struct completion *completion)
{
    bool has_lock = false;

    running_completion.function = NULL;
    for (size_t index = 0; shim.is_on && index < completion->count; index++) {
        void *const *variable = &completion->variables[index];
        const void *request = completion->before[index];
        if (*variable == request)
            continue;
        if (!has_lock)
            lock_acquire();
        has_lock = true;
        if (!request_cache_release(request))
            request_release_from_table(request, variable);
    }
    if (has_lock)
        lock_release();
    if (completion->before != completion->inline_requests)
        real_free(completion->before);
}

/* Ends the completion before an error handler runs, if it is the named function. */
void completion_fail_early(const char *function, int error);
