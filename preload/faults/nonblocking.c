#include "preload/faults/nonblocking.h"

#include "preload/checks/call_end_scan.h"
#include "preload/faults/faults.h"
#include "preload/model/handles.h"

void nonblocking_begin(const struct active_call *call, struct object *communicator,
                       const void *variable, struct object *request)
{
    nonblocking_creation_add(call, communicator, variable);
    request->is_nonblocking = true;
    if (communicator)
        communicator->is_nonblocking = true;
}

static void scan_objects_of(const struct active_call *call)
{
    EACH_OBJECT (object) {
        if (object->record->serial == call->serial && object_is_readable(object))
            scan_later(object);
    }
}

/* From here on, the program has a handle if and only if the creation has succeeded. */
static void settle_handle(const struct nonblocking_creation *creation, int result)
{
    struct object *communicator = creation->communicator;

    communicator->is_nonblocking = false;
    if (result != 0)
        handle_release(communicator, NULL);
    else if (creation->late_variable && object_is_readable(communicator))
        handle_acquire(communicator,
                       &(struct acquisition){creation->spec, creation->serial,
                                             creation->late_variable, stack_capture()});
    scan_later(communicator);
    object_mark_for_check(communicator);
}

static void finish(struct nonblocking_creation *creation, int result)
{
    struct active_call *call = call_push(creation->spec, NULL, NULL);

    if (creation->communicator)
        settle_handle(creation, result);
    if (call) {
        call->serial = creation->serial;
        call->went_wrong = faults_pending(call->serial, SITE_COUNT);
        if (call->went_wrong)
            scan_objects_of(call);
        scan_at_call_end(call);
        call_pop();
    }
    faults_record_result(creation->serial, result);
    nonblocking_creation_remove(creation);
}

__attribute__((noinline)) void nonblocking_complete(uint64_t serial)
{
    struct nonblocking_creation *creation = nonblocking_creation_find(serial);

    if (creation)
        finish(creation, 0);
}

void nonblocking_fail(const struct object *only_request, int error)
{
    struct nonblocking_creation *creation;
    struct nonblocking_creation *following;

    DL_FOREACH_SAFE (nonblocking_creations(), creation, following) {
        if (faults_pending(creation->serial, SITE_COUNT) ||
            (only_request && only_request->record->serial == creation->serial))
            finish(creation, error);
    }
}
