/* Finds the pending point-to-point requests on a communicator, each of which retains it. Open MPI
 * constructs a request once and then reuses it, so the shim keeps the addresses of all requests and
 * reads them only when a communicator has more references than expected. */
#pragma once

#include "preload/base/arena.h"

struct known_request {
    uintptr_t disguised_address; /* inverted, to hide it from Memcheck */
    /* The call that made it, when the program last freed it with MPI_Request_free. */
    uint32_t call;
    uint32_t stack;
    struct known_request *prev;
    struct known_request *next;
    UT_hash_handle hh;
};

static inline const void *known_request_address(const struct known_request *known)
{
    return (void *)~known->disguised_address;
}

void pending_requests_add(const void *request);
void pending_requests_remove(const void *request);
struct known_request *pending_requests_find(const void *request);

/* All requests, pending or idle, linked through `next`. */
const struct known_request *pending_requests_first(void);

/* Stops counting at `most`. */
int32_t pending_requests_on(const void *communicator, int32_t most);
