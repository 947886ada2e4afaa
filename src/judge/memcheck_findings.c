#include "src/judge/memcheck_findings.h"

#include "src/readers/memcheck_log.h"

struct search {
    const ObjectGraph *graph;
    Collector *findings;
};

static bool call_was_failed(const Ledger *ledger, const char *call)
{
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        if (call && ledger_text(ledger, fault->call) == call)
            return true;
    }
    return false;
}

/* Whether the lost block is an object that the ledger also shows as lost. It is already reported as
 * a leak of its class, and must not be reported again as a heap leak. */
static bool is_tracked_object(const struct search *search, const struct memcheck_error *error)
{
    const Ledger *ledger = search->graph->ledger;

    EACH_EVENT (object, ledger, RECORD_OBJECT) {
        if (object->kind != CLASS_GROUP && object_is_lost(search->graph, object) &&
            ledger_text(ledger, object->call) == error->call && error->blocks &&
            error->bytes / error->blocks == object->object.extent)
            return true;
    }
    return false;
}

static bool is_finding(const struct search *search, const struct memcheck_error *error,
                       bool is_leak)
{
    if (is_leak)
        return !error->is_in_handler && call_was_failed(search->graph->ledger, error->call) &&
               !is_tracked_object(search, error);
    bool is_start = error->call && (g_str_has_prefix(error->call, "MPI_Init") ||
                                    g_str_equal(error->call, "MPI_Session_init"));
    return (g_str_has_prefix(error->kind, "Invalid") ||
            g_str_equal(error->kind, "MismatchedFree")) &&
           (error->is_after_fault || (error->call && !is_start));
}

static void judge_error(const struct memcheck_error *error, void *context)
{
    const struct search *search = context;
    bool is_leak = g_strcmp0(error->kind, "Leak_DefinitelyLost") == 0;

    if (!is_finding(search, error, is_leak))
        return;
    const LabelledStack *own = g_ptr_array_index(error->stacks, 0);
    Finding *finding =
        finding_new(search->graph->ledger, is_leak ? KIND_HEAP_LEAK : KIND_MEMORY_ERROR, OWNER_MPI,
                    error->call, own->stack);
    finding->count = is_leak ? (gint64)CLAMP(error->blocks, 1, G_MAXINT32) : 1;
    finding->detail = is_leak ? text_printf("%s on the first of these ranks.",
                                            counted((gint64)error->bytes, "byte"))
                              : error->what;
    for (guint index = 1; index < error->stacks->len; index++)
        g_ptr_array_add(finding->other_stacks, entity_ref(g_ptr_array_index(error->stacks, index)));
    Observation *observation = collect(search->findings, finding, error->kind);
    const struct ledger_header *header = &search->graph->ledger->header;
    /* Memcheck knows the call by its name only. */
    if (header->call && error->call == ledger_text(search->graph->ledger, header->call))
        observation->serial = header->call_serial;
    else if (call_was_failed(search->graph->ledger, error->call))
        observation->serial = header->fault_serial;
    EACH (const LabelledStack *, other, finding->other_stacks) {
        if (other->label == intern(MEMCHECK_FREED_LABEL))
            observation->earlier_release = other->stack;
    }
}

bool find_memcheck_errors(const ObjectGraph *graph, const char *folder, Collector *findings,
                          GError **error)
{
    return memcheck_log_read(graph->ledger, folder, judge_error, &(struct search){graph, findings},
                             error);
}
