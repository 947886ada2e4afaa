#include "preload/checks/kept_alive.h"

#include "preload/model/request_cache.h"
#include "preload/ompi/layout.h"
#include "preload/ompi/pending_requests.h"

void kept_alive_note_abandoned(const void *request)
{
    const struct ledger_event *record = request_record(request);
    struct known_request *known = record ? pending_requests_find(request) : NULL;

    if (known) {
        known->call = record->call;
        known->stack = record->stack;
    }
}

static void record(struct object *communicator, const struct ledger_event *holder)
{
    if (!communicator || !object_is_readable(communicator) || !communicator->release_stack ||
        communicator->is_kept_alive)
        return;
    communicator->is_kept_alive = true;
    communicator->record->flags |= FLAG_HELD_BY_REQUEST;
    ledger_add_event(RECORD_KEPT_ALIVE,
                     &(struct ledger_event){.kind = holder->kind,
                                            .flags = holder->flags,
                                            .call = holder->call,
                                            .stack = holder->stack,
                                            .target = object_pin(communicator)->slot});
}

void kept_alive_record(void)
{
    /* Messages come first, because Open MPI keeps each in a request that may have had another use.
     */
    EACH_OBJECT (object) {
        uint32_t communicator = object->record->object.edges[EDGE_PARENT];
        if (object_class(object) == CLASS_MESSAGE && communicator)
            record(object_at(communicator), object->record);
    }
    for (const struct known_request *known = pending_requests_first(); known; known = known->next) {
        const void *communicator = layout_request_communicator(known_request_address(known));
        const struct ledger_event *held =
            communicator ? request_record(known_request_address(known)) : NULL;
        struct ledger_event abandoned = {
            .kind = CLASS_REQUEST, .call = known->call, .stack = known->stack};
        if (communicator && (held || known->call))
            record(object_find_exact(CLASS_COMMUNICATOR, communicator), held ? held : &abandoned);
    }
}
