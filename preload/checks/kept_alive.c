#include "preload/checks/kept_alive.h"

#include "preload/model/requests.h"
#include "preload/ompi/layout.h"

static void record(struct object *communicator, const struct ledger_event *holder)
{
    if (!communicator || !object_is_readable(communicator) || !communicator->release_stack ||
        communicator->is_kept_alive)
        return;
    communicator->is_kept_alive = true;
    communicator->record->flags |= FLAG_HELD_BY_REQUEST;
    ledger_add_event(RECORD_KEPT_ALIVE,
                     &(struct ledger_event){.kind = holder->kind,
                                            .flags = holder->flags & FLAG_DEAD ? 0 : holder->flags,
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
    EACH_IN (request, store.requests) {
        if (request->is_point_to_point &&
            (request->is_abandoned || !object_has(request, FLAG_DEAD)))
            record(object_find_exact(CLASS_COMMUNICATOR,
                                     layout_request_communicator(object_address(request))),
                   request->record);
    }
}
