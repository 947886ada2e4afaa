/* Follows nonblocking creations, such as MPI_Comm_idup, to their end. They succeed or fail when
 * their request completes, so that is when their objects are checked and their faults resolved. */
#pragma once

#include "preload/model/active_calls.h"

/* `communicator` is NULL if Open MPI will store it in `variable` later. */
void nonblocking_begin(const struct active_call *call, struct object *communicator,
                       const void *variable, struct object *request);

/* Ends the creation as a success: its request has completed, and no error handler was called. */
void nonblocking_complete(uint64_t serial);

/* Call this when a wait or a test invokes an error handler. Every nonblocking creation in which a
 * fault has fired is ended with this error. So is that of `only_request`, which is NULL unless the
 * call was given just one request. */
void nonblocking_fail(const struct object *only_request, int error);
