#include "src/judge/endings.h"

#include <signal.h>

#include "common/ompi_facts.h"
#include "reports/model/frames.h"

static const char *error_name(int error)
{
    const char *name = ompi_error_class_name(error);

    if (!error)
        return NULL;
    return name ? text_printf("MPI_ERR_%s", name) : text_printf("error %d", error);
}

/* For an ending that the program has asked for, its own line is all that a reader needs. */
static void add_from_program(Ending *ending, const GPtrArray *stack)
{
    for (guint index = index_in(stack, first_frame_outside_mpi(stack)); index < stack->len; index++)
        g_ptr_array_add(ending->stack, entity_ref(frame_at(stack, index)));
}

static void describe_own_end(Ending *ending, const Ledger *ledger)
{
    const struct ledger_header *header = &ledger->header;
    const GPtrArray *stack = ledger_stack(ledger, header->ending_stack);
    const Frame *setter = first_frame_outside_mpi(ledger_stack(ledger, header->handler_stack));

    ending->handler_set_at = setter ? frame_text(setter) : NULL;
    add_from_program(ending, stack);
    if (header->ending == LEDGER_ENDED_BY_ABORT) {
        ending->how = HOW_ABORT;
        ending->call = text_of("MPI_Abort");
    } else if (header->ending == LEDGER_ENDED_BY_ERROR) {
        ending->how = HOW_MPI_ERROR;
        /* A few functions give their handler another function's name. */
        ending->call = mpi_call_on(stack) ?: ledger_text(ledger, header->ending_call);
        ending->error = error_name(header->ending_error);
    }
}

/* Returns NULL for a rank that is still running, or that the launcher has killed. */
static Ending *ending_of(const Ledger *ledger, const struct evidence *evidence)
{
    const struct ledger_header *header = &ledger->header;
    bool was_stopped = evidence->ending == ENDING_STOPPED && header->state <= LEDGER_RUNNING;

    if (!header->signal && !header->ending && !was_stopped && evidence->ending == ENDING_UNKNOWN &&
        header->state != LEDGER_FINALIZED)
        return NULL;
    Ending *ending = entity_new(&ending_schema);
    ending->status = evidence->exit_status ? evidence->exit_status : header->exit_status;
    if (header->signal) {
        ending->how = HOW_SIGNAL;
        ending->signal = text_of(g_strsignal((int)MIN(header->signal, NSIG)));
        entity_append_all(ending->stack, ledger_stack(ledger, header->signal_stack));
        ending->call = mpi_call_on(ending->stack);
    } else if (was_stopped) {
        ending->how = evidence->has_timed_out ? HOW_TIMEOUT : HOW_HANG;
    } else {
        describe_own_end(ending, ledger);
    }
    return ending;
}

static bool is_graver(const Ending *one, const Ending *other)
{
    if (one->how != other->how)
        return one->how > other->how;
    return one->stack->len > 0 ? other->stack->len == 0
                               : other->stack->len == 0 && one->status > other->status;
}

void ending_add_rank(Scenario *scenario, const Ledger *ledger, const struct evidence *evidence)
{
    Ending *ending = ledger->header.flags & LEDGER_SNAPSHOT ? NULL : ending_of(ledger, evidence);

    if (ending && (!scenario->ending || is_graver(ending, scenario->ending))) {
        entity_unref(scenario->ending);
        scenario->ending = entity_ref(ending);
    }
    entity_unref(ending);
}
