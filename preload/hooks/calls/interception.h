/* What a wrapper passes to the code that runs before and after the real MPI function. */
#pragma once

#include "preload/faults/error_returns.h"

/* Lives in the wrapper's stack frame. */
struct interception {
    const struct call_spec *spec;
    void *const *arguments;
    const void *caller;
    uint64_t serial;       /* 0: the call is not being followed */
    void *handle;          /* the handle being freed, as it was before the call */
    struct object *object; /* its object, pinned, for a class of which only handles are followed */
    struct call_outset outset;
};
