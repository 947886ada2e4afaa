#include "preload/faults/internal_requests.h"

#include "preload/base/lock.h"
#include "preload/faults/faults.h"
#include "preload/model/heap_objects.h"
#include "preload/model/requests.h"
#include "preload/ompi/layout.h"
#include "preload/stacks/modules.h"

/* Open MPI has set the request's status by now, and has not yet told anyone that it is complete. */
static int on_complete(void *request)
{
    lock_acquire();
    const struct object *own = object_find(CLASS_REQUEST, request);
    if (own && own->real_free)
        *layout_request(request).error = own->injected_error;
    lock_release();
    return 0;
}

static int on_free(void **request)
{
    lock_acquire();
    struct object *own = request_at(*request);
    int (*real_free)(void **) = *layout_request(*request).free = own->real_free;
    /* Whoever frees the request has had the last chance to see the error. */
    if (shim.is_on && own->injected_error)
        fault_takes_effect(own->injected_fault);
    heap_objects_remove(*request);
    own->real_free = NULL;
    object_unpin(own);
    lock_release();
    return real_free(request);
}

void internal_request_started(void *request, const struct creation *owner, const char *operation)
{
    struct visit visit = {SITE_COMPLETION, owner, operation};
    struct request_view view = layout_request(request);

    /* One static request stands for everything that has completed at once. */
    if (module_at(request))
        return;
    /* The request's object is pinned for as long as it has a `real_free`. */
    struct object *own = request_at(request);
    own->pins += !own->real_free;
    own->real_free = *view.free == on_free ? own->real_free : *view.free;
    own->injected_error = 0;
    *view.free = on_free;
    heap_objects_add_request(request, owner->spec, owner->serial);
    /* Another thread could complete it before the callback is in place. */
    if (!operation || *view.on_complete || (!view.is_complete && layout_is_thread_multiple()))
        return;
    own->injected_error = fault_at_visit(&visit);
    own->injected_fault = visit.fault;
    if (own->injected_error && view.is_complete)
        *view.error = own->injected_error;
    else if (own->injected_error)
        *view.on_complete = on_complete;
}
