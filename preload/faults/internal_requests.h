/* Follows the requests of the collectives and receives that Open MPI starts for a call, until it
 * frees them. The `completion` site lets one run, and then complete with an error, as it does when
 * a peer has died. */
#pragma once

#include "preload/model/creations.h"

/* For a request that has just been started. `operation` is NULL if the site is not to be visited.
 */
void internal_request_started(void *request, const struct creation *owner, const char *operation);
