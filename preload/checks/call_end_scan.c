#include "preload/checks/call_end_scan.h"

#include "preload/checks/refcount_check.h"
#include "preload/model/creations.h"
#include "preload/model/holders.h"
#include "preload/ompi/layout.h"

/* With rules in force, jobs up to this size have every count checked after every call. */
enum {
    MAX_OBJECTS_FOR_FULL_CHECK = 4096
};

/* The slots of the first queued object, and of where the next one is to be linked in. */
static uint32_t first_queued;
static uint32_t *end_of_queue = &first_queued;

static void append(struct object *object)
{
    object->next_to_scan = 0;
    *end_of_queue = object->slot;
    end_of_queue = &object->next_to_scan;
}

void scan_later(struct object *object)
{
    if (object->is_queued || object_has(object, FLAG_DEAD))
        return;
    object->is_queued = true;
    object->thread = thread_calls.depth ? thread_calls.number : 0;
    append(object_pin(object));
}

void scan_reparent_children(const struct object *communicator)
{
    uint32_t grandparent = communicator->record->object.edges[EDGE_PARENT];

    for (uint32_t slot = first_queued; slot; slot = object_at(slot)->next_to_scan) {
        struct object *child = object_at(slot);
        if (child->record->object.edges[EDGE_PARENT] == communicator->slot)
            holders_set_possible_owner(child, EDGE_PARENT,
                                       grandparent ? object_at(grandparent) : NULL);
    }
}

static void read_object(struct object *object)
{
    if (!object_is_readable(object))
        return;
    if (object_class(object) == CLASS_PROC) {
        struct proc_name name = layout_proc_name(object_address(object));
        object->record->object.extent = name.rank;
        object->record->flags |= name.job == shim.own_job ? 0 : FLAG_OTHER_JOB;
    }
    holders_scan(object);
}

static bool is_due(const struct object *object, const struct active_call *call)
{
    if (object_has(object, FLAG_DEAD))
        return true;
    if (thread_calls.depth > 1) /* the outer call's objects are still half built */
        return object->thread == thread_calls.number && object->record->serial >= call->serial;
    return object->thread == 0 || object->thread == thread_calls.number;
}

static void read_queue(const struct active_call *call)
{
    uint32_t slot = first_queued;

    first_queued = 0;
    end_of_queue = &first_queued;
    while (slot) {
        struct object *object = object_at(slot);
        slot = object->next_to_scan;
        if (call && !is_due(object, call)) {
            append(object);
            continue;
        }
        read_object(object);
        if (call && call->went_wrong && object->record->serial >= call->serial)
            object->record->flags |= FLAG_FAULTED;
        object->record->flags &= ~FLAG_UNDER_CONSTRUCTION;
        object->is_queued = false;
        if (class_is_counted(object_class(object)))
            object_mark_for_check(object);
        object_unpin(object);
    }
}

static void read_all(void)
{
    EACH_OBJECT (object) {
        if (!object_is_readable(object) || object->is_queued)
            continue;
        holders_scan(object);
        if (class_is_counted(object_class(object)))
            object_mark_for_check(object);
    }
}

void scan_everything(void)
{
    read_queue(NULL);
    read_all();
}

void scan_at_call_end(const struct active_call *call)
{
    if (shim.phase == PHASE_BEFORE_START || shim.phase == PHASE_STARTING)
        return; /* the layout is not known yet */
    read_queue(call);
    if (thread_calls.depth > 1)
        return;
    if (shim.phase != PHASE_RUNNING || !call_ran_alone(call)) {
        ledger.header->flags |= shim.phase == PHASE_RUNNING ? LEDGER_CALLS_OVERLAPPED : 0;
        refcount_skip_check();
        return;
    }
    /* What a nonblocking creation's error path has done is checked when that creation ends. */
    if (ledger.header->fault_serial != call->serial && !call->went_wrong &&
        nonblocking_creation_find(ledger.header->fault_serial))
        return;
    if (shim.sites_are_on && store.objects.count > MAX_OBJECTS_FOR_FULL_CHECK)
        ledger.header->flags |= LEDGER_TOO_MANY_OBJECTS;
    if (shim.sites_are_on && store.objects.count <= MAX_OBJECTS_FOR_FULL_CHECK)
        read_all();
    else if (call->spec->class != CLASS_GROUP)
        refcount_mark_always_checked();
    refcount_check(call);
}
