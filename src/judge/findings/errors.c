#include "src/judge/findings/errors.h"

#include <signal.h>

#include "inject/revision.h"
#include "inject/sites.h"
#include "reports/model/frames.h"
#include "src/judge/evidence/fault_path.h"

static Finding *finding_for(const Ledger *ledger, enum kind kind, const struct ledger_event *event)
{
    bool is_programs = event->flags & FLAG_BY_PROGRAM || event->type == RECORD_FAILED_CHECK;
    Finding *finding =
        finding_new(ledger, kind, is_programs ? OWNER_APPLICATION : OWNER_MPI,
                    ledger_text(ledger, event->call), ledger_stack(ledger, event->stack));

    finding->scope = ledger_scope_at(ledger, event->serial);
    return finding;
}

static Observation *collect_event(Collector *findings, Finding *finding, const char *discriminator,
                                  const struct ledger_event *event)
{
    Observation *observation = collect(findings, finding, discriminator);

    observation->event = event;
    observation->serial = event->serial;
    return observation;
}

static bool is_worth_reporting(const ObjectGraph *graph, const struct ledger_event *imbalance,
                               const struct ledger_event *object)
{
    const struct ledger_header *header = &graph->ledger->header;
    bool is_final = header->state == LEDGER_FINALIZED || imbalance->flags & FLAG_FAULTED;

    if (imbalance->imbalance.excess <= 0)
        return imbalance->imbalance.excess < 0 && (is_final || !(header->flags & LEDGER_THREADS));
    /* Open MPI holds extra references on a communicator that is in use, and drops them when it is
     * freed. A surplus therefore proves nothing yet. A real one makes the communicator outlive its
     * holders, and is then reported as a leak. */
    if (object->kind == CLASS_COMMUNICATOR && !(object->flags & FLAG_PREDEFINED))
        return false;
    return (is_final || is_final_at_exit(graph->ledger, object)) && !object_is_lost(graph, object);
}

static void report_imbalance(const Ledger *ledger, const struct ledger_event *imbalance,
                             const struct ledger_event *object, Collector *findings)
{
    static const char *const holder_names[HOLDER_COUNT] = {
        "communicator",      "group",          "transport", "other object", "handle",
        "library reference", "pending request"};
    gint64 excess = imbalance->imbalance.excess;
    Finding *finding =
        finding_for(ledger, excess > 0 ? KIND_REF_LEAK : KIND_OVER_RELEASE, imbalance);
    const char *name = object_name(ledger, object);

    finding->class = class_name(imbalance->kind);
    finding->count = ABS(excess);
    if (excess > 0 && ledger_shows_exit(ledger) && !(imbalance->flags & FLAG_FAULTED))
        finding->revision = 3;
    finding->expected = imbalance->imbalance.expected;
    finding->actual = imbalance->imbalance.actual;
    finding->subject_ordinal = object->object.ordinal;
    finding->subject_serial = (gint64)imbalance->serial;
    for (int holder = 0; holder < HOLDER_COUNT; holder++)
        tally_add(finding->holders, holder_names[holder], imbalance->imbalance.holders[holder]);
    *(Node *)entity_append_new(finding->graph, &node_schema) =
        (Node){finding->class, name, 0, finding->expected, finding->actual};
    if (name)
        g_ptr_array_add(finding->objects, (char *)name);
    if (!(object->flags & FLAG_INITIAL))
        add_labelled_stack(finding->other_stacks, "made at", ledger_stack(ledger, object->stack));
    Observation *observation =
        collect_event(findings, finding, object->flags & FLAG_PREDEFINED ? name : NULL, imbalance);
    observation->object = object;
    observation->birth_serial = object->serial;
}

static const char *death_label(const struct ledger_event *misuse)
{
    if (misuse->misuse.reason == MISUSE_FINALIZED)
        return "MPI was finalized at";
    if (misuse->misuse.reason == MISUSE_FREED && class_is_counted(misuse->kind))
        return "its last handle was freed at";
    return class_name(misuse->kind) ? "destroyed at" : "first freed at";
}

static void report_misuse(const Ledger *ledger, const struct ledger_event *misuse,
                          Collector *findings)
{
    Finding *finding = finding_for(ledger, KIND_USE_AFTER_FREE, misuse);

    finding->class = class_name(misuse->kind);
    finding->subject_ordinal = misuse->misuse.ordinal;
    finding->subject_serial = (gint64)misuse->misuse.death_serial;
    if (finding->class)
        add_labelled_stack(finding->other_stacks, "made at",
                           ledger_stack(ledger, misuse->misuse.birth_stack));
    else
        finding->detail = text_of("A block of memory was freed twice.");
    if (misuse->misuse.reason == MISUSE_FINALIZED)
        finding->detail = text_of("The call came after MPI_Finalize.");
    add_labelled_stack(finding->other_stacks, death_label(misuse),
                       ledger_stack(ledger, misuse->misuse.death_stack));
    Observation *observation = collect_event(findings, finding, NULL, misuse);
    observation->earlier_release = ledger_stack(ledger, misuse->misuse.death_stack);
    EACH_EVENT (death, ledger, RECORD_DEATH) {
        if (death->kind == misuse->kind && death->death.ordinal == misuse->misuse.ordinal)
            observation->birth_serial = death->death.birth_serial;
    }
}

static void report_wrong_result(const Ledger *ledger, const struct ledger_event *wrong,
                                Collector *findings)
{
    Finding *finding = finding_for(ledger, KIND_WRONG_RESULT, wrong);
    const char *actual = ledger_text(ledger, wrong->wrong.actual);
    const char *expected = ledger_text(ledger, wrong->wrong.expected);

    finding->class = class_name(CLASS_GROUP);
    finding->detail = text_printf("Open MPI answered %s; by process names the answer is %s.",
                                  actual ? actual : "?", expected ? expected : "?");
    collect_event(findings, finding, NULL, wrong);
}

static void report_failed_check(const Ledger *ledger, const struct ledger_event *check,
                                Collector *findings)
{
    Finding *finding = finding_for(ledger, KIND_WRONG_RESULT, check);

    /* The functions of commfault.h are compiled into the program. */
    while (finding->stack->len > 1 &&
           g_strv_contains((const char *[]){"commfault_ask", "commfault_fail", NULL},
                           frame_function(frame_at(finding->stack, 0)) ?: ""))
        g_ptr_array_remove_index(finding->stack, 0);
    finding->count = MAX(check->count, 1);
    finding->detail = ledger_text(ledger, check->check.message);
    collect_event(findings, finding, NULL, check);
}

static void report_bad_return(const Ledger *ledger, const struct ledger_event *event,
                              Collector *findings)
{
    static const char *const details[BAD_RETURN_COUNT] = {
        [BAD_RETURN_FOREIGN_CODE] = "The code is not one of MPI's",
        [BAD_RETURN_NO_HANDLER] = "No error handler ran",
        [BAD_RETURN_HANDLER_REPEATED] = "The error handler ran more than once",
        [BAD_RETURN_DEAD_HANDLE] = "The output handle points at a destroyed object",
        [BAD_RETURN_HALF_BUILT_HANDLE] = "The output handle points at a half-built object",
        [BAD_RETURN_NO_RECOVERY] = "A later call failed too, with no fault of its own"};

    if (event->bad_return.reason >= BAD_RETURN_COUNT)
        return;
    const char *detail = details[event->bad_return.reason];
    Finding *finding = finding_for(ledger, KIND_BAD_ERROR_RETURN, event);
    finding->class = class_name(event->kind);
    finding->subject_ordinal = event->bad_return.ordinal;
    finding->revision = 3;
    finding->detail = text_printf("%s. The call returned %d.", detail, event->bad_return.code);
    if (finding->class)
        add_labelled_stack(finding->other_stacks, "made at",
                           ledger_stack(ledger, event->bad_return.birth_stack));
    collect_event(findings, finding, text_printf("%u", event->bad_return.reason), event);
}

const char *fault_discriminator(const Ledger *ledger, const struct ledger_event *fault)
{
    const char *operation = fault ? ledger_text(ledger, fault->hit.operation) : NULL;

    if (!fault || site_specs[fault->kind].revision == FIRST_REVISION)
        return NULL;
    return text_printf("%s %s", site_specs[fault->kind].name, operation ? operation : "");
}

static void report_crash(const Ledger *ledger, Collector *findings)
{
    const struct ledger_header *header = &ledger->header;
    const GPtrArray *stack = ledger_stack(ledger, header->signal_stack);
    bool is_own = header->signal && stack_runs_own_code(stack);
    const struct ledger_event *fault =
        is_own ? last_injected_fault(ledger) : fault_before_end(ledger);
    bool ended_in_call = ledger_shows_exit(ledger) && fault && !fault_is_resolved(fault) &&
                         (header->ending != LEDGER_ENDED_BY_ABORT || !fault->hit.is_real);

    if ((!header->signal && !ended_in_call) || header->flags & LEDGER_SHIM_CRASHED)
        return;
    Finding *finding = finding_new(ledger, KIND_CRASH, OWNER_MPI,
                                   ledger_text(ledger, fault ? fault->call : header->call),
                                   header->signal ? stack : ledger_stack(ledger, fault->stack));
    finding->owner = is_own ? OWNER_APPLICATION : OWNER_MPI;
    finding->is_owner_unknown =
        !is_own && !ends_on_error_path(ledger) && !ledger_is_of_workload(ledger);
    /* MPI_Finalize works on whatever the failed call has left behind. */
    bool follows_fault = fault && !is_own && is_in_finalize(ledger);
    finding->scope = ledger_scope_at(ledger, follows_fault ? fault->serial : header->serial);
    finding->detail = header->signal
                          ? text_printf("%s.", g_strsignal((int)MIN(header->signal, NSIG)))
                          : text_of("Open MPI ended the process instead of returning the error.");
    if (header->signal && fault)
        add_labelled_stack(finding->other_stacks, "after the fault at",
                           ledger_stack(ledger, fault->stack));
    Observation *observation = collect(findings, finding, NULL);
    observation->serial = header->call ? header->call_serial : 0;
    observation->birth_serial = header->call ? header->subject_serial : 0;
    if (follows_fault)
        observation->serial = fault->serial;
}

void find_errors(const ObjectGraph *graph, Collector *findings)
{
    const Ledger *ledger = graph->ledger;

    EACH_EVENT (imbalance, ledger, RECORD_IMBALANCE) {
        const struct ledger_event *object = ledger_event(ledger, imbalance->target, RECORD_OBJECT);
        if (object && is_worth_reporting(graph, imbalance, object))
            report_imbalance(ledger, imbalance, object, findings);
    }
    EACH_EVENT (misuse, ledger, RECORD_MISUSE)
        report_misuse(ledger, misuse, findings);
    EACH_EVENT (wrong, ledger, RECORD_WRONG_RESULT)
        report_wrong_result(ledger, wrong, findings);
    EACH_EVENT (check, ledger, RECORD_FAILED_CHECK)
        report_failed_check(ledger, check, findings);
    EACH_EVENT (fault, ledger, RECORD_FAULT) {
        FaultPath path = fault_path_of(ledger, fault);
        if (fault->flags & FLAG_SWALLOWED && fault_must_be_reported(ledger, fault) &&
            !fault_path_falls_back(&path)) {
            Finding *finding = finding_for(ledger, KIND_SWALLOWED_ERROR, fault);
            finding->count = MAX(fault->count, 1);
            finding->revision = fault->hit.is_real ? 3 : 0;
            collect_event(findings, finding, fault_discriminator(ledger, fault), fault);
        }
    }
    EACH_EVENT (bad_return, ledger, RECORD_BAD_RETURN)
        report_bad_return(ledger, bad_return, findings);
    report_crash(ledger, findings);
}
