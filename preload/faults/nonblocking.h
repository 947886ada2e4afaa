/* Nonblocking constructions, which succeed or fail when their request completes. */
#pragma once

#include "preload/model/active_calls.h"

void nonblocking_begin(const struct active_call *call, struct object *communicator,
                       struct object *request);

/* Its request has completed, and no error handler was called. */
void nonblocking_complete(uint64_t serial);

/* An error handler is being called from a wait: the constructions with a fault have failed. */
void nonblocking_fail_faulted(int error);
