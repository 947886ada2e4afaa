#include "preload/tracker.h"

#include "preload/balance.h"
#include "preload/context_ids.h"
#include "preload/creations.h"
#include "preload/forking.h"
#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/holders.h"
#include "preload/lifecycle.h"
#include "preload/quarantine.h"
#include "preload/settle.h"
#include "preload/watch.h"

static uint32_t births[CLASS_COUNT];
static _Thread_local unsigned predefined_communicators_dying;

static void describe_birth(struct object *object, void *address)
{
    const struct call *origin = frame_origin();
    enum object_class class = object_class(object);
    struct ledger_event *record = object->record;

    record->flags = FLAG_UNSETTLED;
    record->serial = ledger->serial;
    record->call = ledger_call_name(origin ? origin->spec : NULL);
    record->count = 1;
    record->object.ordinal = ++births[class];
    if (class != CLASS_GROUP)
        record->object.extent = (uint32_t)layout_class_of(address)->size;
    if (class_is_counted(class))
        record->stack = stack_capture((const char *)(origin ? origin->caller : NULL) + class)->slot;
    if (phase != PHASE_RUNNING && module_of_code(address))
        record->flags |= FLAG_PREDEFINED | FLAG_INITIAL;
    if (phase == PHASE_STARTING)
        record->flags |= FLAG_INITIAL;
    if (class == CLASS_PROC)
        object->held[HOLDER_LIBRARY] = 1; /* the list of all procs */
}

void tracker_birth(enum object_class class, void *address)
{
    guard_enter();
    struct object *object = object_reserve(class);
    describe_birth(object, address);
    object_list(object, address);
    ledger_publish(object->slot, RECORD_OBJECT);
    ledger->classes_seen |= 1U << class;
    settle_later(object);
    if (class == CLASS_COMMUNICATOR) {
        creation_adopt(object);
        context_ids_count(1);
    } else if (class == CLASS_WINDOW || class == CLASS_FILE) {
        creation_set_container(object);
    }
    watch_consider(object);
    guard_leave();
}

/* MPI_Finalize destroys whatever is left over, which is the evidence. Only the program's callbacks
 * and the ends of MPI_COMM_WORLD and MPI_COMM_SELF still free things on their owners' behalf. */
static bool is_swept(const struct object *object)
{
    if (phase != PHASE_FINALIZING || thread_calls.depth > 0 || predefined_communicators_dying)
        return false;
    return object->record->serial < finalize_serial || object_has(object, FLAG_INITIAL);
}

/* After this death, MPI_Finalize talks to the launcher. Versions with sessions do so earlier. */
static bool is_last_before_launcher(const struct object *object)
{
    if (ledger->classes_seen & 1U << CLASS_SESSION)
        return object_class(object) == CLASS_GROUP && object_has(object, FLAG_PREDEFINED);
    return object_class(object) == CLASS_PROC;
}

static void mark_dead(struct object *object)
{
    const struct call *call = frame_top();
    enum object_class class = object_class(object);

    if (class == CLASS_COMMUNICATOR) {
        settle_pass_on_children(object);
        creation_forget(object);
        context_ids_count(-1);
    }
    holders_drop(object);
    handles_forget(object);
    if (!object_has(object, FLAG_PREDEFINED) && class != CLASS_PROC) {
        object->held[HOLDER_LIBRARY] = 0;
        balance_withdraw_surpluses(object);
    }
    if (class_is_counted(class)) {
        object->death_stack =
            stack_capture((const char *)(call ? call->caller : NULL) - class)->slot;
        object->death_serial = call ? call->origin->serial : ledger->serial;
    }
    object->record->flags |= FLAG_DEAD;
    /* Outside a call nobody would look soon, and an object that nothing holds needs no look. */
    if (class_is_counted(class) && (call || object->pins > 1))
        balance_touch(object);
}

void tracker_death(void *address, object_hook *destructor)
{
    guard_enter();
    struct object *object = object_find(CLASS_NONE, address);
    if (object && object_has(object, FLAG_DEAD))
        object = NULL;
    bool is_predefined = object && object_has(object, FLAG_PREDEFINED);
    bool ends_predefined = is_predefined && object_class(object) == CLASS_COMMUNICATOR;
    predefined_communicators_dying += ends_predefined;
    if (object)
        watch_stop(object);
    if (object && object_has(object, FLAG_INITIAL))
        balance_drop_anchor(object);
    if (object && phase == PHASE_FINALIZING && is_last_before_launcher(object))
        forking_end_child();
    if (object && is_swept(object)) {
        object->is_frozen = true;
        object_unlist(object);
        object = NULL;
    } else if (object) {
        mark_dead(object_pin(object));
        object = quarantine_admits(object) ? object : NULL;
    }
    guard_leave();

    if (destructor)
        destructor(address);
    predefined_communicators_dying -= ends_predefined;
    if (object)
        quarantine_expect_free(object, address);
}
