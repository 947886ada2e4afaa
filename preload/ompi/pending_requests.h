/* Counts the pending point-to-point requests on a communicator, each of which retains it. Open MPI
 * constructs a request once and then reuses it, so the shim keeps the addresses of all requests and
 * reads them only when a communicator has more references than expected. */
#pragma once

#include <stdint.h>

void pending_requests_add(const void *request);
void pending_requests_remove(const void *request);
int32_t pending_requests_on(const void *communicator);
