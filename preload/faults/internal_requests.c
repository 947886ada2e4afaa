#include "preload/faults/internal_requests.h"

#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/model/heap_objects.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/modules.h"

static struct internal_request {
    const void *request;
    int (*real_free)(void **request);
    int error;
    uint32_t fault;
    UT_hash_handle hh;
} * internal_requests;

static struct internal_request *find(const void *request)
{
    struct internal_request *own;

    HASH_FIND_PTR(internal_requests, &request, own);
    return own;
}

/* Open MPI has set the request's status by now, and has not yet told anyone that it is complete. */
static int on_complete(void *request)
{
    lock_acquire();
    const struct internal_request *own = find(request);
    if (own)
        *layout_request(request).error = own->error;
    lock_release();
    return 0;
}

static int on_free(void **request)
{
    lock_acquire();
    struct internal_request *own = find(*request);
    int (*real_free)(void **) = *layout_request(*request).free = own->real_free;
    /* Whoever frees the request has had the last chance to see the error. */
    if (shim.is_on && own->error)
        fault_takes_effect(own->fault);
    heap_objects_remove(*request);
    HASH_DELETE(hh, internal_requests, own);
    arena_free(own, sizeof *own);
    lock_release();
    return real_free(request);
}

static struct internal_request *hook_free(void *request, const struct request_view *view)
{
    struct internal_request *own = find(request);

    if (!own) {
        own = arena_alloc(sizeof *own);
        own->request = request;
        HASH_ADD_PTR(internal_requests, request, own);
    }
    if (*view->free != on_free)
        own->real_free = *view->free;
    *view->free = on_free;
    own->error = 0;
    return own;
}

void internal_request_started(void *request, const struct creation *owner, const char *operation)
{
    struct visit visit = {SITE_COMPLETION, owner, operation};
    struct request_view view = layout_request(request);

    /* One static request stands for everything that has completed at once. */
    if (module_at(request))
        return;
    struct internal_request *own = hook_free(request, &view);
    heap_objects_add_request(request, owner->spec, owner->serial);
    /* Another thread could complete it before the callback is in place. */
    if (!operation || *view.on_complete || (!view.is_complete && layout_is_thread_multiple()))
        return;
    own->error = fault_at_visit(&visit);
    own->fault = visit.fault;
    if (own->error && view.is_complete)
        *view.error = own->error;
    else if (own->error)
        *view.on_complete = on_complete;
}
