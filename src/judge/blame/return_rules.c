/* Where a failed call has broken a promise to its caller. */
#include "inject/sites.h"
#include "src/judge/blame/rules.h"
#include "src/judge/evidence/stack_overlap.h"

/* The outermost of Open MPI's functions that led to the fault. */
static guint index_of_mpi_function(const FaultPath *path)
{
    guint index = path->fault ? fault_path_step_owner(path) : 0;

    while (path->fault && frame_is_mpi(path->stack, index + 1))
        index++;
    return index;
}

bool handle_was_left(const struct symptom *symptom)
{
    return symptom->finding->class != NULL;
}

/* The deepest function that both had the object and saw the error can reset the handle. */
struct suspect at_owner_of_handle(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;
    const GPtrArray *birth =
        ledger_stack(symptom->ledger, symptom->observation->event->bad_return.birth_stack);
    struct overlap overlap = stack_overlap(birth, path->stack);
    bool is_shared = overlap.exists && frame_is_mpi(path->stack, overlap.in_second);

    return (struct suspect){MISTAKE_HANDLE_LEFT, path->stack,
                            is_shared ? overlap.in_second : index_of_mpi_function(path), *path};
}

bool retry_has_failed(const struct symptom *symptom)
{
    return symptom->path.fault &&
           symptom->observation->event->bad_return.reason == BAD_RETURN_NO_RECOVERY;
}

struct suspect at_step_before_retry(const struct symptom *symptom)
{
    return suspect_step_owner(MISTAKE_NO_RECOVERY, &symptom->path);
}

/* The error has reached the program, so no function has dropped it. */
bool blocks_later_creation(const struct symptom *symptom)
{
    const struct ledger_event *fault = symptom->path.fault;
    const struct ledger_header *header = &symptom->ledger->header;

    return fault && fault->flags & FLAG_REPORTED && fault->kind != SITE_MPI_CALL && header->call &&
           header->creation && header->call_serial != fault->serial;
}

/* The polling loop runs steps for many functions, and knows nothing of their state. */
struct suspect at_waiter_for_step(const struct symptom *symptom)
{
    const FaultPath *path = &symptom->path;

    return outside_headers((struct suspect){
        MISTAKE_HANG, path->stack,
        MAX(fault_path_step_owner(path), first_outside_polling(path->stack)), *path});
}

/* Only the MPI function itself converts a code and runs the handler. */
struct suspect at_mpi_function(const struct symptom *symptom)
{
    static const enum mistake mistakes[BAD_RETURN_COUNT] = {
        [BAD_RETURN_FOREIGN_CODE] = MISTAKE_FOREIGN_CODE,
        [BAD_RETURN_NO_HANDLER] = MISTAKE_HANDLER_SKIPPED,
        [BAD_RETURN_HANDLER_REPEATED] = MISTAKE_HANDLER_REPEATED};
    const FaultPath *path = &symptom->path;

    return (struct suspect){mistakes[symptom->observation->event->bad_return.reason], path->stack,
                            index_of_mpi_function(path), *path};
}
