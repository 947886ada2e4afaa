/* Point-to-point requests retain their communicator. Open MPI constructs each once and then reuses
 * it, so the shim keeps their addresses and looks only when a count needs explaining. */
#pragma once

#include <stdint.h>

void pending_requests_add(const void *request);
void pending_requests_remove(const void *request);
int32_t pending_requests_on(const void *communicator);
