/* Hooks the ways in which a call or the job can end without returning through a wrapper: error
 * handlers, aborts and process exit. */
#include "preload/base/lock.h"
#include "preload/checks/memcheck.h"
#include "preload/faults/forked_child.h"
#include "preload/faults/other_ranks.h"
#include "preload/faults/way_out.h"
#include "preload/hooks/calls/object_calls.h"
#include "preload/hooks/calls/request_calls.h"
#include "preload/hooks/process/job_identity.h"
#include "preload/loader/interposition.h"
#include "preload/model/birth_numbers.h"
#include "preload/ompi/functions.h"

static _Thread_local struct {
    int error;
    bool has_ended_call;
} being_handled;

HOOK(ompi_errhandler_invoke);
int ompi_errhandler_invoke(void *handler, void *object, void *type, int error, const char *function)
{
    if (shim.is_on)
        way_out_at_error_handler();
    being_handled.error = error;
    being_handled.has_ended_call =
        shim.is_on && error != 0 && function && object_call_fail_early(function, error);
    if (shim.is_on && function)
        completion_fail_early(function, error);
    int result = REAL(ompi_errhandler_invoke)(handler, object, type, error, function);
    being_handled.error = 0;
    return result;
}

static void end_as(enum ledger_state state)
{
    lock_acquire();
    if (ledger.header->state == LEDGER_RUNNING ||
        (ledger.header->state == LEDGER_STARTING && ledger.header->fired_rules))
        ledger.header->state = state;
    ledger.header->exit_status = job_exit_status();
    birth_numbers_record();
    ledger_seal();
    lock_release();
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
        shim.is_on = false;
        end_as(LEDGER_ABORTED);
        if (is_forked_child())
            forked_child_exit(error);
        other_ranks_wait_for_faults();
    }
    return REAL(ompi_mpi_abort)(communicator, error);
}

/* Priority 101 makes this run as late as possible, because other libraries may finalize MPI from
 * their own destructors. */
__attribute__((destructor(101))) static void at_exit(void)
{
    if (!shim.is_on || this_thread.holds_lock)
        return;
    end_as(LEDGER_EXITED);
    if (!is_forked_child())
        other_ranks_wait_for_finalize();
}
