/* Hooks the ways in which a call or the job can end without returning through a wrapper: error
 * handlers, aborts and _exit. */
#include <stdlib.h>
#include <unistd.h>

#include "preload/checks/memcheck.h"
#include "preload/faults/ending.h"
#include "preload/faults/error_returns.h"
#include "preload/faults/forked_child.h"
#include "preload/faults/other_ranks.h"
#include "preload/faults/signals.h"
#include "preload/faults/way_out.h"
#include "preload/hooks/calls/object_calls.h"
#include "preload/hooks/calls/request_calls.h"
#include "preload/loader/interposition.h"
#include "preload/loader/symbols.h"
#include "preload/model/active_calls.h"
#include "preload/ompi/functions.h"
#include "preload/stacks/modules.h"

static _Thread_local struct {
    int error;
    const void *handler;
    const char *function;
    bool has_ended_call;
} being_handled;

HOOK(ompi_errhandler_invoke);
int ompi_errhandler_invoke(void *handler, void *object, void *type, int error, const char *function)
{
    if (shim.is_on)
        way_out_at_error_handler();
    if (shim.is_on && error != 0)
        error_returns_note_handler(function);
    being_handled.error = error;
    being_handled.handler = handler;
    being_handled.function = function;
    being_handled.has_ended_call =
        shim.is_on && error != 0 && function && object_call_fail_early(function, error);
    if (shim.is_on && function)
        completion_fail_early(function, error);
    int result = REAL(ompi_errhandler_invoke)(handler, object, type, error, function);
    being_handled.error = 0;
    being_handled.handler = NULL;
    being_handled.function = NULL;
    return result;
}

HOOK(ompi_mpi_abort);
int ompi_mpi_abort(void *communicator, int error)
{
    if (shim.is_on && !this_thread.holds_lock) {
        /* A few MPI functions report errors under another function's name, so
         * ompi_errhandler_invoke did not recognise the call and has not ended it. */
        if (being_handled.error && !being_handled.has_ended_call)
            object_call_fail_early(NULL, being_handled.error);
        if (being_handled.error)
            object_call_abort(being_handled.error);
        memcheck_find_leaks();
        ending_record_abort(being_handled.handler, being_handled.function, being_handled.error,
                            error);
        shim.is_on = false;
        if (is_forked_child())
            forked_child_exit(error);
        other_ranks_wait_for_faults();
    }
    return REAL(ompi_mpi_abort)(communicator, error);
}

/* Open MPI calls _exit too, when another rank has ended the job. That is not this rank's doing. */
static void note_immediate_exit(int status, const void *caller)
{
    if (!shim.is_on || this_thread.holds_lock || getpid() != ledger.header->pid ||
        address_is_in_shim(caller))
        return;
    const struct module *module = module_at(caller);
    if (thread_calls.number && !innermost_call() && (!module || module->role != MODULE_MPI))
        ending_record_exit(status);
    else
        signals_note_end();
}

#define FOLLOW_EXIT(function)                                                                      \
    EXPORT void function(int status)                                                               \
    {                                                                                              \
        note_immediate_exit(status, __builtin_return_address(0));                                  \
        NEXT(function)(status);                                                                    \
        __builtin_unreachable();                                                                   \
    }
FOLLOW_EXIT(_exit)
FOLLOW_EXIT(_Exit)
