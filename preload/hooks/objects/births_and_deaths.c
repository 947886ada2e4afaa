#include "preload/hooks/objects/births_and_deaths.h"

#include "preload/base/lock.h"
#include "preload/checks/call_end_scan.h"
#include "preload/checks/context_ids.h"
#include "preload/checks/deaths.h"
#include "preload/checks/kept_alive.h"
#include "preload/checks/quarantine.h"
#include "preload/checks/refcount_check.h"
#include "preload/checks/refcount_history.h"
#include "preload/faults/faults.h"
#include "preload/model/birth_numbers.h"
#include "preload/model/creations.h"
#include "preload/model/handles.h"
#include "preload/model/holders.h"
#include "preload/model/releases.h"
#include "preload/ompi/finalize_order.h"
#include "preload/ompi/retain_rules.h"

static uint32_t births[CLASS_COUNT];
static _Thread_local unsigned predefined_communicators_dying;

static void describe_birth(struct object *object, void *address)
{
    const struct active_call *program_call = current_program_call();
    enum object_class class = object_class(object);
    struct ledger_event *record = object->record;

    record->flags = FLAG_UNDER_CONSTRUCTION;
    record->serial = ledger.header->serial;
    record->call = ledger_call_name(program_call ? program_call->spec : NULL);
    record->count = 1;
    record->object.ordinal = ++births[class];
    if (class != CLASS_GROUP)
        record->object.extent = (uint32_t)layout_class_of(address)->size;
    if (class_is_counted(class)) {
        const struct stack *stack = stack_capture();
        record->stack = stack->slot;
        birth_number_assign(object, stack);
    }
    if (shim.phase != PHASE_RUNNING && module_of_code(address))
        record->flags |= FLAG_PREDEFINED | FLAG_INITIAL;
    if (shim.phase == PHASE_STARTING)
        record->flags |= FLAG_INITIAL;
    object->holder_counts[HOLDER_LIBRARY] = retain_rules_of(class)->is_held_by_library;
}

void object_born(enum object_class class, void *address)
{
    lock_acquire();
    struct object *object = object_reserve(class);
    describe_birth(object, address);
    object_list(object, address);
    ledger_publish(object->slot, RECORD_OBJECT);
    ledger.header->classes_seen |= 1U << class;
    scan_later(object);
    if (class == CLASS_COMMUNICATOR) {
        creation_adopt(object);
        context_ids_count(1);
    } else if (class == CLASS_WINDOW || class == CLASS_FILE) {
        creation_set_container(object);
    }
    history_watch_if_wanted(object);
    lock_release();
}

/* MPI_Finalize destroys every object that is left over, which would hide the leaks, so such deaths
 * are not recorded. A death during MPI_Finalize is a proper one only inside a call from one of the
 * program's callbacks, inside the destructor of a predefined communicator, or if MPI_Finalize
 * itself made the object. */
static bool is_destroyed_by_finalize(const struct object *object)
{
    if (shim.phase != PHASE_FINALIZING || thread_calls.depth > 0 || predefined_communicators_dying)
        return false;
    /* The sweep leaves groups alone, so one that nothing visible holds had a hidden holder. */
    if (object_class(object) == CLASS_GROUP && !object_has(object, FLAG_INITIAL) &&
        !object_has_holders(object))
        return false;
    return object->record->serial < shim.finalize_serial || object_has(object, FLAG_INITIAL);
}

static void mark_dead(struct object *object)
{
    const struct active_call *call = innermost_call();
    enum object_class class = object_class(object);

    if (class == CLASS_COMMUNICATOR) {
        scan_reparent_children(object);
        creation_forget(object);
        context_ids_count(-1);
    }
    holders_drop(object);
    handles_forget(object);
    if (!object_has(object, FLAG_PREDEFINED) && !retain_rules_of(class)->is_held_by_library) {
        object->holder_counts[HOLDER_LIBRARY] = 0;
        /* A surplus that is gone by now belonged to a holder that the shim cannot see. The
         * exception is a surplus that the program has used up by freeing the object twice. */
        if (!(call && call->subject == object && call->lacks_handle))
            refcount_withdraw_surpluses(object);
    }
    if (class_is_counted(class)) {
        object->death_stack = stack_capture()->slot;
        releases_note(object, object->death_stack);
        object->death_serial = call ? call->program_call->serial : ledger.header->serial;
    }
    object->record->flags |= FLAG_DEAD;
    /* Outside a call no check follows soon, so the object is marked only if something besides our
     * caller pins it, such as a holder. */
    if (class_is_counted(class) && (call || object->pins > 1))
        object_mark_for_check(object);
}

static void record_death_as_evidence(const struct object *object, object_hook *destructor)
{
    if (object_class(object) == CLASS_COMMUNICATOR && faults_await_result())
        deaths_record_after_fault(object);
    else
        deaths_record_if_holder_of_watched(object, destructor);
}

void object_dying(void *address, object_hook *destructor)
{
    lock_acquire();
    struct object *object = object_find(CLASS_NONE, address);
    if (object && object_has(object, FLAG_DEAD))
        object = NULL;
    bool is_predefined = object && object_has(object, FLAG_PREDEFINED);
    bool is_predefined_communicator =
        object && finalize_frees_properly_under(object_class(object), is_predefined);
    predefined_communicators_dying += is_predefined_communicator;
    if (is_predefined_communicator && shim.phase == PHASE_FINALIZING)
        kept_alive_record();
    if (object)
        history_stop_watching(object_address(object));
    if (object && object_has(object, FLAG_INITIAL))
        refcount_drop_always_checked(object);
    if (object && is_destroyed_by_finalize(object)) {
        object->is_frozen = true;
        object_unlist(object);
        object = NULL;
    } else if (object) {
        if (shim.sites_are_on)
            record_death_as_evidence(object, destructor);
        mark_dead(object_pin(object));
        object = quarantine_admits(object) ? object : NULL;
    }
    lock_release();

    if (destructor)
        destructor(address);
    predefined_communicators_dying -= is_predefined_communicator;
    if (object)
        quarantine_expect_free(object, address);
}

void handle_object_dying(enum object_class class, void *address, object_hook *destructor)
{
    lock_acquire();
    struct object *object = object_find(class, address);
    /* A second pin shows that the program is freeing it. Otherwise a handle that it still has is
     * being swept up by MPI_Finalize. */
    if (object && !object->is_destroyed && (object_has(object, FLAG_DEAD) || object->pins > 1)) {
        object->is_destroyed = true;
        object = quarantine_admits(object) ? object : NULL;
    } else {
        object = NULL;
    }
    lock_release();

    if (destructor)
        destructor(address);
    if (object)
        quarantine_expect_free(object, address);
}
