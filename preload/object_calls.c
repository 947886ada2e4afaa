#include "preload/interception.h"

#include "preload/balance.h"
#include "preload/deferred.h"
#include "preload/faults.h"
#include "preload/group_check.h"
#include "preload/guard.h"
#include "preload/handles.h"
#include "preload/holders.h"
#include "preload/lifecycle.h"
#include "preload/memcheck.h"
#include "preload/quarantine.h"
#include "preload/settle.h"
#include "preload/watch.h"

enum {
    ABANDONED = -1
};

static void close_top(int result, bool goes_on_later)
{
    struct call *call = frame_top();

    call->went_wrong |= result != 0;
    if (call->subject) {
        if (call->spec->class == CLASS_ERRHANDLER) /* the one field that programs can change */
            settle_later(call->subject);
        balance_touch(call->subject);
    }
    settle(call);
    watch_sample();
    if (faults_are_set && call->origin == call && !goes_on_later)
        faults_resolve(call->serial, result);
    frame_pop();
}

static struct call *open_call(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    /* Stacks grow down, so a call whose wrapper lay at or below ours has been left. */
    while (frame_top() && frame_top()->stack_place <= (const void *)interception)
        close_top(ABANDONED, false);
    struct call *call = frame_push(spec, interception->caller, interception);
    if (!call)
        return NULL;
    if (spec->role == ROLE_FREES)
        call->subject = object_pin(object_find_exact(spec->class, interception->handle));
    else if (spec->input != NO)
        call->subject = object_pin(object_find(CLASS_NONE, interception->arguments[spec->input]));
    return call;
}

void object_call_begin(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    if (spec->role == ROLE_FREES) {
        void *const *variable = interception->arguments[spec->handle];
        interception->handle = variable ? *variable : NULL;
    }
    guard_enter();
    if (spec->traits & STARTS_MPI)
        lifecycle_before_start(spec);
    struct call *call = open_call(interception);
    interception->serial = call ? call->serial : 0;
    watch_sample();
    if (call && call->subject && object_has(call->subject, FLAG_DEAD))
        quarantine_record_misuse(call->subject, !stack_capture(NULL)->called_by_mpi, NULL);
    bool ends_mpi = call && spec->traits & ENDS_MPI && lifecycle_before_end(call);
    guard_leave();
    if (ends_mpi)
        memcheck_find_leaks();
}

/* Returns whether the call goes on after its return. */
static bool give_result(const struct interception *interception, const struct call *call)
{
    const struct call_spec *spec = call->spec;
    void *const *variable = interception->arguments[spec->handle];
    struct object *object = variable ? object_find_exact(spec->class, *variable) : NULL;
    struct grant grant = {spec, interception->serial, variable, call->caller};

    /* A null handle is no reference, unlike MPI_GROUP_EMPTY or a predefined error handler. */
    if (!object || (object_has(object, FLAG_PREDEFINED) && spec->class != CLASS_GROUP &&
                    spec->class != CLASS_ERRHANDLER))
        return false;
    handle_give(object, &grant);
    balance_touch(object);
    if (spec->class == CLASS_COMMUNICATOR && !object_has(object, FLAG_INTERNAL)) {
        holders_set_keeper(object, EDGE_PARENT, NULL);
        holders_set_keeper(object, EDGE_CONTAINER, NULL);
    }
    if (!(spec->traits & DEFERRED))
        return false;
    grant.variable = variable = interception->arguments[spec->handle + 1];
    struct object *request = handle_give_plain(CLASS_REQUEST, *variable, &grant);
    if (request)
        deferred_begin(call, object, request);
    return request != NULL;
}

static void take_back_subject(const struct interception *interception, struct call *call)
{
    struct object *object = call->subject;

    if (!object || handle_take_back(object, interception->arguments[call->spec->handle]))
        return;
    /* The parent communicator and the predefined handles are the program's without being given. */
    if (object->held[HOLDER_LIBRARY] > 0)
        object->held[HOLDER_LIBRARY]--;
    else
        call->lacks_handle = true;
}

static void rename_subject(const struct call *call, const char *name)
{
    char shown[64];

    if (!call->subject)
        return;
    uint32_t old_name = call->subject->record->object.name;
    strncpy(shown, name, sizeof shown - 1);
    shown[sizeof shown - 1] = '\0';
    call->subject->record->object.name = ledger_add_text(shown);
    ledger_release_chain(old_name);
}

static void end_call(const struct interception *interception, int result)
{
    const struct call_spec *spec = interception->spec;
    bool goes_on_later = false;

    while (frame_top() && frame_top()->serial > interception->serial)
        close_top(ABANDONED, false);
    /* If it was closed early, Open MPI may have cleaned up more since then. */
    bool is_open = frame_top() && frame_top()->serial == interception->serial;
    struct call *call = is_open ? frame_top() : open_call(interception);
    if (!call)
        return;
    if (result == 0 && spec->role == ROLE_MAKES)
        goes_on_later = give_result(interception, call);
    else if (result == 0 && spec->role == ROLE_FREES)
        take_back_subject(interception, call);
    else if (result == 0 && spec->traits & NAMES)
        rename_subject(call, interception->arguments[1]);
    if (result == 0 && call->went_wrong && faults_pending(call->serial, SITE_PROC_RESOLVE))
        group_check(spec, interception->arguments);
    close_top(result, goes_on_later);
}

void object_call_end(const struct interception *interception, int result)
{
    unsigned traits = interception->spec->traits;

    if (traits & STARTS_MPI)
        lifecycle_after_start(interception->spec, result == 0);
    if (!shim_is_on)
        return;
    guard_enter();
    end_call(interception, result);
    if (traits & ENDS_MPI && result == 0)
        lifecycle_after_end();
    guard_leave();
}

bool object_call_fail_early(const char *function, int error)
{
    guard_enter();
    const struct call *call = frame_top();
    bool ends_call = call && !(call->spec->traits & STARTS_MPI) &&
                     (!function || strcmp(call->spec->name, function) == 0);
    if (ends_call)
        close_top(error, false);
    guard_leave();
    return ends_call;
}

void object_call_abort(int error)
{
    guard_enter();
    for (unsigned depth = 0; depth < thread_calls.depth; depth++)
        faults_resolve(thread_calls.stack[depth].serial, error);
    guard_leave();
}
