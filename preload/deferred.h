/* Nonblocking constructions, which succeed or fail when their request completes. */
#pragma once

#include "preload/frames.h"

void deferred_begin(const struct call *call, struct object *communicator, struct object *request);
bool deferred_is_under_way(uint64_t serial);

/* Its request has completed, and no error handler was called. */
void deferred_complete(uint64_t serial);

/* An error handler is being called from a wait: the constructions with a fault have failed. */
void deferred_fail_faulted(int error);
