/* The `completion` site: lets one of Open MPI's own requests run, and then complete with an error,
 * as it does when a peer has died. */
#pragma once

#include "preload/model/creations.h"

/* Visits the site for a request that has just been started. */
void failed_requests_visit(void *request, const struct creation *owner, const char *operation);
