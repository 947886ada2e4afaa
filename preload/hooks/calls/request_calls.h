/* What happens around the calls that make and complete requests. These functions take the lock
 * themselves. */
#pragma once

#include <stddef.h>

#include "inject/calls.h"

void request_made(const struct call_spec *spec, void *const *variable);

/* Call this before MPI_Request_free. */
void request_abandoning(void *const *variable);

/* A wait, a test or MPI_Request_free. Lives in the wrapper's stack frame. */
struct completion {
    void *const *variables;
    size_t count;
    void **before; /* the requests as they were before the call */
    void *inline_requests[16];
};

void completion_begin(struct completion *completion, const char *function, void *const *variables,
                      int count);

/* Releases each request whose variable the call has changed. The call's result is ignored, because
 * a request that failed is freed too. A persistent request keeps its handle when it completes. */
void completion_end(struct completion *completion);

/* Ends the completion before an error handler runs, if it is the named function. */
void completion_fail_early(const char *function, int error);
