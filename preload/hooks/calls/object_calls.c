#include "preload/hooks/calls/object_calls.h"

#include "preload/base/lock.h"
#include "preload/checks/call_end_scan.h"
#include "preload/checks/context_ids.h"
#include "preload/checks/deaths.h"
#include "preload/checks/group_check.h"
#include "preload/checks/kept_alive.h"
#include "preload/checks/lost_objects.h"
#include "preload/checks/memcheck.h"
#include "preload/checks/refcount_history.h"
#include "preload/faults/ending.h"
#include "preload/faults/faults.h"
#include "preload/faults/nonblocking.h"
#include "preload/hooks/process/lifecycle.h"
#include "preload/hooks/sites/site_hooks.h"
#include "preload/model/handles.h"
#include "preload/model/heap_objects.h"
#include "preload/model/holders.h"
#include "preload/ompi/retain_rules.h"

enum {
    ABANDONED = -1
};

static void note_failure(const struct active_call *call)
{
    bool had_fault =
        call->program_call && ledger.header->fault_serial == call->program_call->serial;

    if (had_fault && call->spec->role == ROLE_FREES && call->subject && call->program_call == call)
        call->subject->record->flags |= FLAG_EXCUSED;
    if (!had_fault && call->spec->role == ROLE_MAKES && call->spec->class == CLASS_COMMUNICATOR &&
        context_ids_note_failed_creation())
        kept_alive_record();
}

static void end_innermost_call(int result, bool is_nonblocking)
{
    struct active_call *call = innermost_call();

    call->went_wrong |= result != 0;
    if (call->subject) {
        /* A program can change an object's error handler, but none of the other fields that we
         * read. */
        if (call->spec->class == CLASS_ERRHANDLER)
            scan_later(call->subject);
        object_mark_for_check(call->subject);
        /* A creation may retain a part of its parent, such as the topology, and then lose it. */
        if (call->spec->class == CLASS_COMMUNICATOR && call->spec->role == ROLE_MAKES)
            holders_mark_held(call->subject);
    }
    if (result != 0)
        note_failure(call);
    scan_at_call_end(call);
    history_sample();
    if ((shim.sites_are_on || call->spec->class != CLASS_GROUP) && call->program_call == call &&
        shim.phase == PHASE_RUNNING && call_ran_alone(call))
        lost_objects_at_call_end(call->spec, call->serial);
    if (shim.follows_blocks && !shim.runs_workload && !call->went_wrong && !is_nonblocking &&
        call->program_call == call)
        heap_objects_forget_blocks(call->serial);
    if (faults_await_result() && call->program_call == call && !is_nonblocking)
        faults_record_result(call->serial, result);
    call_pop();
}

static struct active_call *open_call(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    /* Stacks grow down, so an active call whose wrapper's frame lay at or below ours is no longer
     * running: an exception or longjmp has left it. */
    while (innermost_call() && innermost_call()->stack_address <= (const void *)interception)
        end_innermost_call(ABANDONED, false);
    struct active_call *call = call_push(spec, interception->caller, interception);
    if (!call)
        return NULL;
    if (spec->role == ROLE_FREES)
        call->subject = object_pin(object_find_exact(spec->class, interception->handle));
    else if (spec->input != NO)
        call->subject = object_pin(object_find(CLASS_NONE, interception->arguments[spec->input]));
    /* The program may free the parent communicator and predefined handles without having acquired
     * them through a wrapped call. Those references were counted as the library's. */
    call->lacks_handle = spec->role == ROLE_FREES && call->subject &&
                         !call->subject->holder_counts[HOLDER_HANDLES] &&
                         call->subject->holder_counts[HOLDER_LIBRARY] <= 0 &&
                         !object_has(call->subject, FLAG_EXCUSED);
    if (thread_calls.depth == 1)
        ledger.header->subject_serial = call->subject ? call->subject->record->serial : 0;
    return call;
}

/* The variable in which the call returns a handle, or NULL. */
static const void *output_of(const struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    return spec->role == ROLE_MAKES && class_is_counted(spec->class)
               ? interception->arguments[spec->handle]
               : NULL;
}

void object_call_begin(struct interception *interception)
{
    const struct call_spec *spec = interception->spec;

    if (spec->role == ROLE_FREES)
        interception->handle = handle_to_free(spec, interception->arguments);
    if (spec->traits & SETS_HANDLER && shim.sites_are_on)
        ending_note_handler(interception->arguments[1]);
    lock_acquire();
    if (spec->traits & STARTS_MPI)
        lifecycle_before_start(spec);
    struct active_call *call = open_call(interception);
    interception->serial = call ? call->serial : 0;
    if (call)
        interception->outset = error_returns_begin(call, output_of(interception));
    history_sample();
    bool ends_mpi = call && spec->traits & ENDS_MPI && lifecycle_before_end(call);
    lock_release();
    if (!ends_mpi)
        return;
    /* Memcheck goes first, since our own search leaves pointers to lost blocks behind. */
    memcheck_find_leaks();
    lock_acquire();
    lost_objects_before_teardown();
    lock_release();
}

/* Returns the object that the program now has a handle to, or NULL. */
static struct object *acquire_result(const struct acquisition *acquisition)
{
    const struct call_spec *spec = acquisition->spec;
    struct object *object =
        acquisition->variable
            ? object_find_exact(spec->class, handle_in(spec->class, acquisition->variable))
            : NULL;

    if (!object || (object_has(object, FLAG_PREDEFINED) &&
                    !retain_rules_of(spec->class)->predefined_result_is_retained))
        return NULL;
    handle_acquire(object, acquisition);
    if (spec->class == CLASS_COMMUNICATOR && !site_hooks_have_run())
        ledger.header->flags |= LEDGER_HOOKS_BYPASSED;
    object_mark_for_check(object);
    return object;
}

/* Returns whether the call has started a nonblocking creation, which goes on after it returns. */
static bool acquire_results(const struct interception *interception, const struct active_call *call)
{
    const struct call_spec *spec = call->spec;
    const void *variable = interception->arguments[spec->handle];
    struct acquisition acquisition = {spec, interception->serial, variable, call->stack};
    struct object *object = acquire_result(&acquisition);

    if (!(spec->traits & NONBLOCKING))
        return false;
    acquisition.variable = interception->arguments[spec->handle + 1];
    struct object *request = handle_acquire_untracked(
        CLASS_REQUEST, handle_in(CLASS_REQUEST, acquisition.variable), &acquisition);
    if (request)
        nonblocking_begin(call, object, variable, request);
    return request != NULL;
}

static void release_subject(const struct interception *interception, const struct active_call *call)
{
    struct object *object = call->subject;
    void *const *variable = interception->arguments[call->spec->handle];

    if (!object)
        return;
    deaths_record_if_late(object, call->stack->slot);
    if (!handle_release(object, variable)) {
        object->holder_counts[HOLDER_LIBRARY] -= object->holder_counts[HOLDER_LIBRARY] > 0;
    } else if (*variable == interception->handle) {
        /* The call has swallowed an error and left the handle, so the program may try again. */
        object->record->flags |= FLAG_EXCUSED;
    } else {
        handles_note_last_release(object, call->stack);
    }
}

static void rename_subject(const struct active_call *call, const char *name)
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
    bool is_nonblocking = false;

    while (innermost_call() && innermost_call()->serial > interception->serial)
        end_innermost_call(ABANDONED, false);
    /* The call was closed early if an error handler ran. It is then opened again, because Open MPI
     * may have cleaned up more since. */
    bool is_open = innermost_call() && innermost_call()->serial == interception->serial;
    struct active_call *call = is_open ? innermost_call() : open_call(interception);
    if (!call)
        return;
    if (result == 0 && spec->role == ROLE_MAKES && spec->class != CLASS_REQUEST)
        is_nonblocking = acquire_results(interception, call);
    else if (result == 0 && spec->role == ROLE_FREES)
        release_subject(interception, call);
    else if (result == 0 && spec->traits & NAMES)
        rename_subject(call, interception->arguments[1]);
    else if (result != 0)
        error_returns_check(call, &interception->outset, output_of(interception), result);
    if (result == 0 && call->went_wrong && faults_pending(call->serial, SITE_PROC_RESOLVE))
        group_check(spec, interception->arguments);
    end_innermost_call(result, is_nonblocking);
}

void object_call_end(const struct interception *interception, int result)
{
    unsigned traits = interception->spec->traits;

    if (traits & STARTS_MPI)
        lifecycle_after_start(interception->spec, result == 0);
    if (!shim.is_on)
        return;
    lock_acquire();
    if (traits & ENDS_MPI)
        faults_record_result(interception->serial, result);
    end_call(interception, result);
    if (traits & ENDS_MPI && result == 0)
        lifecycle_after_end();
    lock_release();
    if (traits & STARTS_MPI && result == 0)
        lifecycle_after_start_returns();
}

bool object_call_fail_early(const char *function, int error)
{
    lock_acquire();
    const struct active_call *call = innermost_call();
    bool ends_call = call && !(call->spec->traits & STARTS_MPI) &&
                     (!function || strcmp(call->spec->name, function) == 0);
    if (ends_call)
        end_innermost_call(error, false);
    lock_release();
    return ends_call;
}

void object_call_abort(int error)
{
    lock_acquire();
    for (unsigned depth = 0; depth < thread_calls.depth; depth++)
        faults_record_result(thread_calls.stack[depth].serial, error);
    if (is_finalizing_thread())
        faults_record_result(shim.finalize_serial, error);
    lock_release();
}
