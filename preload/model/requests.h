/* Requests come and go with every message, but Open MPI reuses a few addresses for them. So a
 * request's object is pinned, and stays in the store while the program has no handle to it. It is
 * dead meanwhile, and its record is switched off. */
#pragma once

#include "preload/model/objects.h"

/* Finds the object at this address, or adds a dead one. */
struct object *request_at(const void *request);

/* Returns NULL unless the program holds the request. */
struct object *request_held(const void *request);

/* Call it when the PML constructs a request, and when it destructs it. */
void request_set_point_to_point(const void *request, bool exists);

/* Counts the pending point-to-point requests on a communicator, each of which retains it. It reads
 * the requests, and stops at `most`. */
int32_t requests_pending_on(const void *communicator, int32_t most);
