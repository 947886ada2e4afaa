#include "src/judge/blame/blame.h"

#include "inject/sites.h"
#include "reports/model/frames.h"
#include "src/judge/blame/rules.h"
#include "src/judge/findings/other_class_leaks.h"

enum {
    LEAKS = 1 << KIND_LEAK | 1 << KIND_REF_LEAK | 1 << KIND_HEAP_LEAK,
    DEAD_USES = 1 << KIND_USE_AFTER_FREE | 1 << KIND_MEMORY_ERROR,
    OVER_RELEASES = 1 << KIND_OVER_RELEASE,
    SWALLOWED = 1 << KIND_SWALLOWED_ERROR,
    BAD_RETURNS = 1 << KIND_BAD_ERROR_RETURN,
    WRONG_RESULTS = 1 << KIND_WRONG_RESULT,
    CRASHES = 1 << KIND_CRASH,
    HANGS = 1 << KIND_HANG,

    MPI = 1 << OWNER_MPI,
    PROGRAM = 1 << OWNER_APPLICATION,
    ANYONE = MPI | PROGRAM,
};

/* The first rule that applies decides. The last one for each kind and owner has no condition.
 * docs/findings.md explains each rule under the same name. */
/* clang-format off */
static const struct blame_rule {
    const char *name;
    unsigned kinds;
    unsigned owners;
    rule_condition *applies;
    rule_place *place;
} rules[] = {
    {"pending-request",     LEAKS,                 ANYONE,  is_kept_by_request,        at_pending_request},
    {"program-error-path",  LEAKS,                 PROGRAM, program_saw_error,         at_programs_failed_call},
    {"program-handle",      LEAKS,                 PROGRAM, NULL,                      at_programs_call},
    {"growing-list",        LEAKS,                 MPI,     is_growing_list,           at_taker_of_item},
    {"later-reference",     LEAKS,                 MPI,     was_retained_later,        at_later_retain},
    {"parts-left",          LEAKS,                 MPI,     lost_parts_of_dead,        at_release_without_parts},
    {"holder-released",     LEAKS,                 MPI,     lost_with_holder,          at_holders_release},
    {"error-path",          LEAKS,                 MPI,     was_lost_in_failed_call,   at_failed_call},
    {"null-left-by-step",   OVER_RELEASES,         ANYONE,  step_left_null,            at_step_that_left_null},
    {"null-released",       OVER_RELEASES,         ANYONE,  null_release_was_seen,     at_null_release},
    {"freed-while-held",    OVER_RELEASES,         MPI,     died_while_held,           at_death},
    {"count-history",       LEAKS | OVER_RELEASES, ANYONE,  history_names_place,       at_unmatched_change},
    {"use-that-followed",   OVER_RELEASES,         ANYONE,  use_followed,              at_use_that_followed},
    {"call-only",           LEAKS | OVER_RELEASES, ANYONE,  has_wrong_count,           at_call_with_wrong_count},
    {"maker",               LEAKS,                 MPI,     NULL,                      at_maker},
    {"extra-release",       OVER_RELEASES,         ANYONE,  NULL,                      at_programs_release},
    {"after-finalize",      DEAD_USES,             ANYONE,  was_used_after_finalize,   at_call_after_finalize},
    {"early-release",       DEAD_USES,             ANYONE,  error_path_released_first, at_earlier_release},
    {"later-use",           DEAD_USES,             ANYONE,  NULL,                      at_later_use},
    {"own-check",           WRONG_RESULTS,         PROGRAM, NULL,                      at_own_check},
    {"wrong-answer",        WRONG_RESULTS,         MPI,     NULL,                      at_answering_function},
    {"ignored-error",       SWALLOWED,             PROGRAM, NULL,                      at_ignoring_line},
    {"swallowed-error",     SWALLOWED,             MPI,     NULL,                      at_dropped_error},
    {"handle-left",         BAD_RETURNS,           ANYONE,  handle_was_left,           at_owner_of_handle},
    {"no-recovery",         BAD_RETURNS,           ANYONE,  retry_has_failed,          at_step_before_retry},
    {"error-return",        BAD_RETURNS,           ANYONE,  NULL,                      at_mpi_function},
    {"ends-process",        CRASHES,               ANYONE,  ended_without_signal,      at_ending_step},
    {"crash-under-call",    CRASHES,               MPI,     follows_failed_mpi_call,   at_call_that_crashed},
    {"unchecked-result",    CRASHES,               MPI,     used_failed_allocation,    at_unchecked_allocation},
    {"crash-site",          CRASHES,               ANYONE,  crashed_by_itself,         at_crash},
    {"program-waits",       HANGS,                 PROGRAM, NULL,                      at_programs_wait},
    {"dropped-error",       CRASHES | HANGS,       MPI,     error_was_dropped,         at_dropped_error},
    {"crash-in-clean-up",   CRASHES,               MPI,     crashed_in_clean_up,       at_crash},
    {"later-crash",         CRASHES,               ANYONE,  NULL,                      at_failed_step},
    {"later-creation",      HANGS,                 MPI,     blocks_later_creation,     at_waiter_for_step},
    {"later-wait",          HANGS,                 MPI,     waits_outside_failed_call, at_last_to_get_error},
    {"polling-caller",      HANGS,                 MPI,     waits_in_polling_loop,     at_polling_caller},
    {"wait-in-clean-up",    HANGS,                 MPI,     NULL,                      at_waiting_function},
};
/* clang-format on */

static FaultPath fault_behind_leak(const Ledger *ledger, const Observation *observation,
                                   bool knows_success_path)
{
    const Finding *finding = observation->finding;
    const struct ledger_event *object = observation->object;
    const struct ledger_event *injected = last_injected_fault(ledger);
    bool is_block = finding->kind == KIND_HEAP_LEAK;

    /* The program's clean-up comes after the failed call, so its leak has no serial to go by. */
    if (finding->owner == OWNER_APPLICATION)
        return fault_path_of(ledger, knows_success_path || is_block ? injected : NULL);
    if (!object)
        return fault_path_of(ledger,
                             observation->serial == ledger->header.fault_serial ? injected : NULL);
    return fault_path_in_call(
        ledger, object->type == RECORD_LOST_OBJECT ? lost_object_serial(object) : object->serial);
}

static FaultPath fault_behind(const Ledger *ledger, const Observation *observation,
                              bool knows_success_path)
{
    enum kind kind = observation->finding->kind;

    if (LEAKS & 1U << kind)
        return fault_behind_leak(ledger, observation, knows_success_path);
    if (kind == KIND_OVER_RELEASE || kind == KIND_BAD_ERROR_RETURN)
        return fault_path_in_call(ledger, observation->serial);
    if (kind == KIND_SWALLOWED_ERROR)
        return fault_path_of(ledger, observation->event);
    /* A step that failed by itself says nothing about what the program does wrong later. */
    if (observation->finding->owner == OWNER_APPLICATION)
        return fault_path_of(ledger, last_injected_fault(ledger));
    return fault_path_of(ledger,
                         kind == KIND_CRASH ? fault_before_end(ledger) : last_fault(ledger));
}

static Blame *blame_by_rules(const struct symptom *symptom)
{
    const struct blame_rule *rule = rules;

    while (!(rule->kinds & 1U << symptom->finding->kind) ||
           !(rule->owners & 1U << symptom->finding->owner) ||
           (rule->applies && !rule->applies(symptom)))
        rule++;
    struct suspect suspect = rule->place(symptom);
    Blame *blame = suspect_to_blame(&suspect, symptom->finding,
                                    rule->kinds == LEAKS ? symptom->observation->object : NULL);
    blame->rule = text_of(rule->name);
    const struct ledger_event *fault = (rule->kinds == LEAKS ? symptom->path : suspect.path).fault;
    if (!blame->note && fault && fault->hit.is_real)
        blame->note = text_printf("No fault was injected: the step %s failed by itself in %s.",
                                  site_specs[fault->kind].name,
                                  ledger_text(symptom->ledger, fault->call) ?: "a call");
    return blame;
}

void blame_observations(const Ledger *ledger, const GPtrArray *observations,
                        bool knows_success_path)
{
    EACH (const Observation *, observation, observations) {
        Finding *finding = observation->finding;
        Blame *blame = blame_by_rules(
            &(struct symptom){ledger, observation, finding, observations,
                              fault_behind(ledger, observation, knows_success_path)});
        const struct ledger_event *shown =
            observation->event ? observation->event : observation->object;
        /* A call may also fail for real, as when the context ids have run out. */
        blame->is_on_error_path |=
            finding->owner == OWNER_MPI && shown && shown->flags & FLAG_FAULTED;
        g_ptr_array_add(finding->blames, blame);
        if (!finding->location && blame->stack->len > 0 &&
            !frame_is_in_workload(frame_at(blame->stack, 0)))
            finding->location = frame_place(frame_at(blame->stack, 0));
    }
}

Blame *blame_hang(const Ledger *ledger, const Finding *hang)
{
    return blame_by_rules(
        &(struct symptom){.ledger = ledger,
                          .finding = hang,
                          .path = fault_path_of(ledger, fault_before_end(ledger))});
}
