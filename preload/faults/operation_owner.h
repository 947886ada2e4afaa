/* Finds the call that a collective or a message of Open MPI's belongs to. That is not always the
 * running one: it may be the program's own, or a step of a nonblocking creation that the polling
 * loop has taken up. */
#pragma once

#include "preload/model/creations.h"

/* Needs no lock. When it is false, no operation has an owner. */
static inline bool operation_may_have_owner(void)
{
    return thread_calls.depth > 0 || nonblocking_creations() || is_finalizing_thread();
}

/* How the current stack leads from the program to the operation. */
struct operation_origin {
    unsigned polling_loops;
    bool is_in_active_call; /* and not in a callback of the program under it */
};

struct operation_origin operation_origin(void);

/* Fills in the owner's call and serial number. Returns false if the operation is nobody's. */
bool operation_find_owner(struct operation_origin origin, const struct object *communicator,
                          struct creation *owner);
