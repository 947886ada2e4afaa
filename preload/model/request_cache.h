/* A short cut for the program's request handles, which come and go with every message. Open MPI
 * reuses a few addresses, so each gets a place here with a ledger record that is only switched on
 * and off. A request whose place is taken goes into the table of objects like any other handle. */
#pragma once

#include "preload/model/handles.h"

/* False when it belongs in the table. No request is ever in both. */
bool request_cache_acquire(const struct call_spec *spec, void *const *variable, const void *caller);

/* False when it is not here. */
bool request_cache_release(const void *request);
