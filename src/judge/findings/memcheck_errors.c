#include "src/judge/findings/memcheck_errors.h"

#include "inject/calls.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"
#include "src/readers/memcheck_log.h"

struct search {
    const ObjectGraph *graph;
    Collector *findings;
    Collector *fault_free_losses;
};

static bool call_was_failed(const Ledger *ledger, const char *call)
{
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        if (call && !fault->hit.is_real && ledger_text(ledger, fault->call) == call)
            return true;
    }
    return false;
}

/* Memcheck's stack starts in the allocator, and the ledger's at the constructor's call. */
static bool is_born_alike(const GPtrArray *object_stack, const GPtrArray *block_stack)
{
    for (guint back = 1; back < object_stack->len; back++) {
        const Frame *one = frame_at(object_stack, object_stack->len - back);
        bool is_shared = false;
        EACH (const Frame *, other, block_stack)
            is_shared |= one->module == other->module && one->offset == other->offset;
        if (!is_shared)
            return false;
    }
    return object_stack->len > 0;
}

static bool starts_mpi(const char *call)
{
    const struct call_spec *spec = call ? start_or_end_call_named(call) : NULL;

    return (spec && spec->traits & STARTS_MPI) || g_strcmp0(call, "MPI_T_init_thread") == 0;
}

/* Whether the lost block is an object that the ledger also shows as lost. It is already reported as
 * a leak of its class, and must not be reported again as a heap leak. */
static bool is_tracked_object(const struct search *search, const struct memcheck_error *error,
                              const Finding *finding)
{
    const Ledger *ledger = search->graph->ledger;
    guint64 size = error->bytes / MAX(error->blocks, 1);

    EACH_EVENT (object, ledger, RECORD_OBJECT) {
        if (object->kind != CLASS_GROUP && object_is_lost(search->graph, object) &&
            ledger_text(ledger, object->call) == error->call && size == object->object.extent)
            return true;
    }
    EACH (const Observation *, observation, search->findings->observations) {
        const Finding *other = observation->finding;
        if (observation->object && observation->object->type == RECORD_LOST_OBJECT &&
            size >= observation->object->lost.size && is_born_alike(other->stack, finding->stack))
            return true;
    }
    return false;
}

static Finding *finding_for(const struct search *search, const struct memcheck_error *error,
                            enum kind kind, enum owner owner, const char *call)
{
    const LabelledStack *own = g_ptr_array_index(error->stacks, 0);
    Finding *finding = finding_new(search->graph->ledger, kind, owner, call, own->stack);

    finding->detail = error->what;
    if (kind == KIND_HEAP_LEAK) {
        finding->count = (gint64)CLAMP(error->blocks, 1, G_MAXINT32);
        finding->detail =
            text_printf("%s on the first of these ranks.", counted((gint64)error->bytes, "byte"));
    }
    for (guint index = 1; index < error->stacks->len; index++)
        g_ptr_array_add(finding->other_stacks, entity_ref(g_ptr_array_index(error->stacks, index)));
    return finding;
}

static void collect_error(const struct search *search, Collector *collector, Finding *finding,
                          const struct memcheck_error *error)
{
    const Ledger *ledger = search->graph->ledger;
    Observation *observation = collect(collector, finding, error->kind);

    /* Memcheck knows the call by its name only. */
    if (ledger->header.call && error->call == ledger_text(ledger, ledger->header.call))
        observation->serial = ledger->header.call_serial;
    else if (call_was_failed(ledger, error->call))
        observation->serial = ledger->header.fault_serial;
    EACH (const LabelledStack *, other, finding->other_stacks) {
        if (other->label == intern(MEMCHECK_FREED_LABEL))
            observation->earlier_release = other->stack;
    }
}

static void judge_block_of_mpi(const struct search *search, const struct memcheck_error *error,
                               const char *call)
{
    const Ledger *ledger = search->graph->ledger;
    g_autoptr(Finding) finding = finding_for(search, error, KIND_HEAP_LEAK, OWNER_MPI, call);
    bool is_in_failed_call = call_was_failed(ledger, call);

    if (error->is_added || error->is_in_handler || starts_mpi(call) ||
        is_tracked_object(search, error, finding))
        return;
    finding->revision = is_in_failed_call ? 0 : mpi_call_on(finding->stack) || error->call ? 2 : 3;
    if (!ledger->header.fired_rules)
        collect_error(search, search->fault_free_losses, entity_copy(finding), error);
    collect_error(search, search->findings, g_steal_pointer(&finding), error);
}

/* What a program loses without a fault is not about MPI's objects, and so is no finding. Nor is
 * what it loses if it never gets to its clean-up. */
static void judge_block_of_program(const struct search *search, const struct memcheck_error *error)
{
    const struct ledger_header *header = &search->graph->ledger->header;

    if (header->state != LEDGER_FINALIZED || (header->fired_rules && !error->is_added))
        return;
    Finding *finding = finding_for(search, error, KIND_HEAP_LEAK, OWNER_APPLICATION, NULL);
    finding->revision = 2;
    collect_error(search, header->fired_rules ? search->findings : search->fault_free_losses,
                  finding, error);
}

/* The C name of the Fortran binding on the stack, or NULL. One function has many names there, such
 * as MPI_IALLTOALLW, pmpi_ialltoallw_ and ompi_ialltoallw_f. */
static const char *fortran_call_on(const GPtrArray *stack)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^[op]?mpi_(\\w)(\\w+?)(_f|_f08)?_*$", G_REGEX_CASELESS, 0, NULL);

    EACH (const Frame *, frame, stack) {
        if (frame->origin != ORIGIN_BINDING || !frame->function ||
            !g_regex_match(pattern, frame->function, 0, NULL))
            continue;
        g_autofree char *name =
            g_regex_replace(pattern, frame->function, -1, 0, "MPI_\\U\\1\\L\\2", 0, NULL);
        return text_of(name);
    }
    return NULL;
}

static void judge_error(const struct memcheck_error *error, void *context)
{
    const struct search *search = context;
    const GPtrArray *stack = ((const LabelledStack *)g_ptr_array_index(error->stacks, 0))->stack;

    if (g_strcmp0(error->kind, "Leak_DefinitelyLost") == 0) {
        const char *call = error->call ?: mpi_call_on(stack) ?: fortran_call_on(stack);
        if (stack_runs_own_code(stack) && first_program_frame(stack) &&
            !call_was_failed(search->graph->ledger, call))
            judge_block_of_program(search, error);
        else if (call)
            judge_block_of_mpi(search, error, call);
    } else if ((g_str_has_prefix(error->kind, "Invalid") ||
                g_str_equal(error->kind, "MismatchedFree")) &&
               (error->is_after_fault || (error->call && !starts_mpi(error->call)))) {
        const Ledger *ledger = search->graph->ledger;
        Finding *finding = finding_for(search, error, KIND_MEMORY_ERROR, OWNER_MPI, error->call);
        bool follows_error_path = error->is_after_fault && last_fault(ledger) &&
                                  last_fault(ledger)->kind != SITE_MPI_CALL;
        finding->is_owner_unknown =
            !ledger_is_of_workload(ledger) && (!follows_error_path || stack_runs_own_code(stack));
        collect_error(search, search->findings, finding, error);
    }
}

bool find_memcheck_errors(const ObjectGraph *graph, const char *folder, Collector *findings,
                          Collector *fault_free_losses, GError **error)
{
    return memcheck_log_read(graph->ledger, folder, judge_error,
                             &(struct search){graph, findings, fault_free_losses}, error);
}
