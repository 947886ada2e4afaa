#include "src/judge/evidence/fault_path.h"

#include "common/ompi_facts.h"
#include "inject/sites.h"
#include "reports/model/frames.h"

enum {
    MAX_INSTRUCTIONS = 1024
};

bool fault_must_be_reported(const Ledger *ledger, const struct ledger_event *fault)
{
    EACH (const Frame *, frame, ledger_stack(ledger, fault->stack)) {
        if (ompi_may_fall_back(frame_function(frame)))
            return false;
    }
    return site_has(fault->kind, MUST_BE_REPORTED) && !fault->hit.is_optional;
}

const struct ledger_event *last_fault(const Ledger *ledger)
{
    const struct ledger_event *fault =
        ledger_event(ledger, ledger->header.last_fault, RECORD_FAULT);

    return fault && fault->kind < SITE_COUNT ? fault : NULL;
}

const struct ledger_event *last_injected_fault(const Ledger *ledger)
{
    return last_fault(ledger) && !last_fault(ledger)->hit.is_real ? last_fault(ledger) : NULL;
}

bool is_in_finalize(const Ledger *ledger)
{
    return ledger_text(ledger, ledger->header.call) == intern("MPI_Finalize");
}

bool is_at_work_on_objects(const Ledger *ledger)
{
    return ledger->header.call && (ledger->header.subject_serial || is_in_finalize(ledger));
}

bool ends_on_error_path(const Ledger *ledger)
{
    const struct ledger_event *fault = last_fault(ledger);

    return fault && fault->kind != SITE_MPI_CALL &&
           (!(fault->flags & FLAG_REPORTED) || is_at_work_on_objects(ledger));
}

const struct ledger_event *fault_before_end(const Ledger *ledger)
{
    return ends_on_error_path(ledger) ? last_fault(ledger) : last_injected_fault(ledger);
}

FaultPath fault_path_of(const Ledger *ledger, const struct ledger_event *fault)
{
    return (FaultPath){ledger, fault, ledger_stack(ledger, fault ? fault->stack : 0)};
}

FaultPath fault_path_in_call(const Ledger *ledger, guint64 serial)
{
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        if (serial && fault->serial == serial)
            return fault_path_of(ledger, fault);
    }
    return fault_path_of(ledger, NULL);
}

/* Functions that were inlined into one another share a record. */
static const struct ledger_event *record_of(const FaultPath *path, guint index)
{
    EACH_EVENT (record, path->ledger, RECORD_WAY_OUT) {
        if (!path->fault || record->way_out.fault_stack != path->fault->stack)
            continue;
        g_autoptr(GPtrArray) addresses = ledger_addresses(path->ledger, record->stack, 1);
        if (addresses->len && frames_share_address(frame_at(g_ptr_array_index(addresses, 0), 0),
                                                   frame_at(path->stack, index)))
            return record;
    }
    return NULL;
}

bool fault_path_was_followed(const FaultPath *path, guint index)
{
    return record_of(path, index) != NULL;
}

/* The index of the innermost function at the address of the one at `index`. */
static guint innermost_inlined(const GPtrArray *stack, guint index)
{
    while (index > 0 && frames_share_address(frame_at(stack, index - 1), frame_at(stack, index)))
        index--;
    return index;
}

static bool is_progress_engine(const Frame *frame)
{
    return frame && g_strcmp0(frame_function(frame), OMPI_PROGRESS_FUNCTION) == 0;
}

bool fault_path_received_error(const FaultPath *path, guint index)
{
    const struct ledger_event *record = record_of(path, index);
    guint innermost = innermost_inlined(path->stack, index);

    /* The progress engine counts events, and returns no result of any step. */
    if (!record || is_progress_engine(frame_at(path->stack, index)) ||
        (innermost > 0 && is_progress_engine(frame_at(path->stack, innermost - 1))))
        return false;
    int result = record->way_out.received;
    return result == path->fault->hit.error || result == OMPI_MPI_ERR_INTERN ||
           (result < 0 && result >= -(int)G_N_ELEMENTS(ompi_error_names));
}

static void add_line_once(GPtrArray *lines, const Frame *frame)
{
    EACH (const Frame *, known, lines) {
        if (known->line == frame->line)
            return;
    }
    g_ptr_array_add(lines, entity_ref(frame));
}

const char *fault_path_way_out(const FaultPath *path, guint index, GPtrArray *lines)
{
    const Frame *owner = frame_at(path->stack, index);
    const struct ledger_event *record = record_of(path, index);
    const char *obstacle = ledger_text(path->ledger, path->ledger->header.not_stepped);

    if (!owner)
        return NULL;
    add_line_once(lines, owner);
    if (!record)
        return obstacle ? obstacle
                        : "the job did not get back to this function while it was followed";
    g_autoptr(GPtrArray) addresses =
        ledger_addresses(path->ledger, record->stack, MAX_INSTRUCTIONS);
    EACH (const GPtrArray *, frames, addresses) {
        EACH (const Frame *, frame, frames) {
            if (frame->line && frame_function_key(frame) == frame_function_key(owner))
                add_line_once(lines, frame);
        }
    }
    return NULL;
}

static bool is_holding_of(const Ledger *ledger, const struct ledger_event *holding,
                          const struct ledger_event *object)
{
    if (object->type == RECORD_OBJECT)
        return holding->target == ledger_slot(ledger, object) && holding->serial == object->serial;
    return holding->holding.address_hash == object->lost.address_hash;
}

const char *fault_path_variable(const FaultPath *path, guint index,
                                const struct ledger_event *object)
{
    const struct ledger_event *record = record_of(path, index);

    EACH_EVENT (holding, path->ledger, RECORD_HOLDING) {
        if (!record || holding->stack != path->fault->stack ||
            holding->holding.level != record->way_out.level ||
            !is_holding_of(path->ledger, holding, object))
            continue;
        const char *variable = ledger_variable(path->ledger, frame_at(path->stack, index), holding);
        if (variable)
            return variable;
    }
    return NULL;
}

bool fault_path_falls_back(const FaultPath *path)
{
    EACH (const Frame *, frame, path->stack) {
        if (ompi_falls_back_on_error(frame_function(frame)))
            return !fault_path_was_followed(path, index_frame) ||
                   fault_path_received_error(path, index_frame);
    }
    return false;
}

guint fault_path_first_function(const FaultPath *path)
{
    return path->stack->len > 1 && ompi_is_request_helper(frame_function(frame_at(path->stack, 0)));
}

guint fault_path_step_owner(const FaultPath *path)
{
    EACH (const Frame *, frame, path->stack) {
        /* The engine calls the function that polls the requests, and that one the callback. */
        if (index_frame > 0 && is_progress_engine(frame)) {
            guint poller =
                innermost_inlined(path->stack, innermost_inlined(path->stack, index_frame) - 1);
            return MAX(poller > 0 && poller < path->stack->len ? poller - 1 : 0,
                       fault_path_first_function(path));
        }
    }
    EACH (const Frame *, frame, path->stack) {
        if (frame->origin != ORIGIN_SYSTEM)
            return index_frame;
    }
    return 0;
}
