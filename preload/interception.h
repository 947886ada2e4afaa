/* What happens around a wrapped call. These take the guard themselves. */
#pragma once

#include "inject/calls.h"

/* Lives in the wrapper's stack frame. */
struct interception {
    const struct call_spec *spec;
    void *const *arguments;
    const void *caller;
    uint64_t serial; /* 0: the call is not being followed */
    void *handle;    /* the one being freed */
};

static inline int integer_argument(const void *word)
{
    return (int)(intptr_t)word;
}

/* For calls on communicators, groups, windows, files, error handlers and MPI itself. */
void object_call_begin(struct interception *interception);
void object_call_end(const struct interception *interception, int result);

/* An error handler is about to run, and may not return. Ends the innermost call if it is the named
 * function, or whichever it is for NULL, and says whether it did. */
bool object_call_fail_early(const char *function, int error);

/* That handler is aborting the job, which is how the calls around it report their faults. */
void object_call_abort(int error);

/* For calls on infos, datatypes, operations and keyvals. */
void handle_call_begin(struct interception *interception);
void handle_call_end(const struct interception *interception, int result);
