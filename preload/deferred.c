#include "preload/deferred.h"

#include "preload/balance.h"
#include "preload/faults.h"
#include "preload/handles.h"
#include "preload/settle.h"

struct construction {
    const struct call_spec *spec;
    uint64_t serial;
    struct object *communicator;
    struct construction *prev;
    struct construction *next;
};

static struct construction *constructions;

void deferred_begin(const struct call *call, struct object *communicator, struct object *request)
{
    struct construction *construction = arena_alloc(sizeof *construction);

    construction->spec = call->spec;
    construction->serial = call->serial;
    construction->communicator = object_pin(communicator);
    DL_APPEND(constructions, construction);
    communicator->is_deferred = request->is_deferred = true;
}

static struct construction *find(uint64_t serial)
{
    struct construction *construction;

    DL_SEARCH_SCALAR(constructions, construction, serial, serial);
    return construction;
}

bool deferred_is_under_way(uint64_t serial)
{
    return find(serial) != NULL;
}

static void settle_objects_of(const struct call *call)
{
    EACH (object) {
        if (object->record->serial == call->serial && object_is_readable(object))
            settle_later(object);
    }
}

static void finish(struct construction *construction, int result)
{
    struct object *communicator = construction->communicator;
    struct call *call = frame_push(construction->spec, NULL, NULL);

    communicator->is_deferred = false;
    if (result != 0)
        handle_take_back(communicator, NULL);
    settle_later(communicator);
    balance_touch(communicator);
    if (call) {
        call->serial = construction->serial;
        call->went_wrong = faults_pending(call->serial, SITE_COUNT);
        if (call->went_wrong)
            settle_objects_of(call);
        settle(call);
        frame_pop();
    }
    faults_resolve(construction->serial, result);
    object_unpin(communicator);
    DL_DELETE(constructions, construction);
    arena_free(construction, sizeof *construction);
}

void deferred_complete(uint64_t serial)
{
    struct construction *construction = find(serial);

    if (construction)
        finish(construction, 0);
}

void deferred_fail_faulted(int error)
{
    struct construction *construction;
    struct construction *following;

    DL_FOREACH_SAFE (constructions, construction, following) {
        if (faults_pending(construction->serial, SITE_COUNT))
            finish(construction, error);
    }
}
