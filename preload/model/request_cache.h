/* A fast path for the program's request handles, which come and go with every message. Open MPI
 * reuses a few addresses, so each gets a cache entry with a ledger record that is only switched on
 * and off. A request whose entry is taken goes into the table of objects like any other handle. */
#pragma once

#include "preload/model/handles.h"

/* Returns false when the caller must add the request to the table of objects instead. No request is
 * ever in both. */
bool request_cache_acquire(const struct call_spec *spec, void *const *variable, const void *caller);

/* Returns false when the request is not in the cache. */
bool request_cache_release(const void *request);

/* The record of a request that the program holds, in the cache or in the table; or NULL. */
const struct object *request_object(const void *request);
struct ledger_event *request_record(const void *request);

/* Calls the function for each request that the cache has a handle to. */
void request_cache_visit(void (*visit)(const void *request, void *context), void *context);
