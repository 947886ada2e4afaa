#include "preload/faults/error_returns.h"

#include "inject/sites.h"
#include "preload/loader/symbols.h"
#include "preload/model/handles.h"
#include "preload/ompi/symbol_names.h"

enum {
    MOST_BAD_RETURNS = 1024 /* so that `times=all` does not grow the ledger */
};

static const int *last_mpi_code;
/* A few functions report their errors under another function's name, and a callback may make calls
 * that fail too. So any run shows that the handler ran, and only named ones that it ran again. */
static _Thread_local struct {
    unsigned all;
    unsigned named;
    const struct call_spec *failed_call; /* the latest call that had a fault */
} handler_runs;

void error_returns_start(void)
{
    last_mpi_code = symbol_variable(LAST_ERROR_CODE_SYMBOL);
}

struct call_outset error_returns_begin(const struct active_call *call, const void *output)
{
    return (struct call_outset){call->serial, output ? handle_in(call->spec->class, output) : NULL,
                                handler_runs.all, handler_runs.named};
}

static const struct ledger_event *fault_in(uint64_t serial)
{
    uint32_t slot = ledger.header->last_fault;

    return slot && ledger_event(slot)->serial == serial ? ledger_event(slot) : NULL;
}

void error_returns_note_handler(const char *function)
{
    const struct active_call *call = innermost_call();

    handler_runs.all++;
    /* The first run ends the call, so a second one no longer finds it among the active calls. */
    if (call && call->program_call == call)
        handler_runs.failed_call = call->went_wrong ? call->spec : NULL;
    handler_runs.named += function && handler_runs.failed_call &&
                          strcmp(function, handler_runs.failed_call->name) == 0;
}

static void record(const struct active_call *call, const struct ledger_event *fault,
                   enum bad_return reason, int result, const struct object *object)
{
    static unsigned count;

    if (count == MOST_BAD_RETURNS)
        return;
    count++;
    ledger_add_event(
        RECORD_BAD_RETURN,
        &(struct ledger_event){.kind = object ? object_class(object) : CLASS_NONE,
                               .call = ledger_call_name(call->spec),
                               .stack = call->stack->slot,
                               .serial = fault->serial,
                               .bad_return = {reason, result, object ? object->record->stack : 0,
                                              object ? object->record->object.ordinal : 0}});
}

void error_returns_check(const struct active_call *call, const struct call_outset *outset,
                         const void *output, int result)
{
    const struct ledger_event *fault = fault_in(outset->serial);

    if (!fault || fault->kind == SITE_MPI_CALL || call_starts_or_ends_mpi(call->spec))
        return;
    /* A rule or a callback may have chosen the positive code itself. */
    if (result < 0 || (last_mpi_code && result > *last_mpi_code && result != fault->hit.error))
        record(call, fault, BAD_RETURN_FOREIGN_CODE, result, NULL);
    /* Where Open MPI binds its own calls, some runs may have been inlined past the hook. */
    if (handler_runs.all == outset->handler_runs && !(ledger.header->flags & LEDGER_BOUND_CALLS))
        record(call, fault, BAD_RETURN_NO_HANDLER, result, NULL);
    if (handler_runs.named - outset->named_runs > 1)
        record(call, fault, BAD_RETURN_HANDLER_REPEATED, result, NULL);
    void *handle = output ? handle_in(call->spec->class, output) : NULL;
    const struct object *object =
        handle && handle != outset->output ? object_find_exact(call->spec->class, handle) : NULL;
    if (object && object_has(object, FLAG_DEAD))
        record(call, fault, BAD_RETURN_DEAD_HANDLE, result, object);
    else if (object && object->record->serial >= fault->serial)
        record(call, fault, BAD_RETURN_HALF_BUILT_HANDLE, result, object);
}

void error_returns_note_failed_retry(int error)
{
    if (!ledger.header->fired_rules)
        return;
    const struct ledger_event *fault = ledger_event(ledger.header->last_fault);
    ledger_add_event(RECORD_BAD_RETURN,
                     &(struct ledger_event){.call = fault->call,
                                            .stack = fault->stack,
                                            .serial = fault->serial,
                                            .bad_return = {BAD_RETURN_NO_RECOVERY, error}});
}
