#include "preload/faults/failed_requests.h"

#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/ompi/layout.h"

static struct failed_request {
    void *request;
    int error;
    uint32_t fault;
    int (*real_free)(void **request);
    struct failed_request *next;
} * failed_requests;

static struct failed_request *find(const void *request)
{
    struct failed_request *failed;

    LL_SEARCH_SCALAR(failed_requests, failed, request, request);
    return failed;
}

/* Open MPI has set the request's status by now, and has not yet told anyone that it is complete. */
static int on_complete(void *request)
{
    lock_acquire();
    const struct failed_request *failed = find(request);
    if (failed)
        *layout_request(request).error = failed->error;
    lock_release();
    return 0;
}

/* Whoever frees the request has had the last chance to see the error, so the fault is placed there.
 */
static int on_free(void **request)
{
    lock_acquire();
    struct failed_request *failed = find(*request);
    int (*real_free)(void **) = *layout_request(*request).free = failed->real_free;
    if (shim.is_on)
        fault_takes_effect(failed->fault);
    LL_DELETE(failed_requests, failed);
    arena_free(failed, sizeof *failed);
    lock_release();
    return real_free(request);
}

void failed_requests_visit(void *request, const struct creation *owner, const char *operation)
{
    struct visit visit = {SITE_COMPLETION, owner, operation};
    struct request_view view = layout_request(request);

    if (layout_is_empty_request(request) || *view.on_complete || *view.free == on_free)
        return;
    int error = fault_at_visit(&visit);
    if (!error)
        return;
    struct failed_request *failed = arena_alloc(sizeof *failed);
    *failed = (struct failed_request){request, error, visit.fault, *view.free};
    LL_PREPEND(failed_requests, failed);
    *view.free = on_free;
    if (view.is_complete)
        *view.error = error;
    else
        *view.on_complete = on_complete;
}
