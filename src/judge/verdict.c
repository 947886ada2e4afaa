#include "src/judge/verdict.h"

#include "common/ompi_facts.h"
#include "inject/revision.h"
#include "inject/sites.h"
#include "reports/model/titles.h"
#include "src/judge/blame/blame.h"
#include "src/judge/endings.h"
#include "src/judge/evidence/fault_path.h"
#include "src/judge/evidence/releases.h"
#include "src/judge/fault_notes.h"
#include "src/judge/findings/consequences.h"
#include "src/judge/findings/errors.h"
#include "src/judge/findings/ignored_errors.h"
#include "src/judge/findings/late_frees.h"
#include "src/judge/findings/leaks.h"
#include "src/judge/findings/lost_blocks.h"
#include "src/judge/findings/memcheck_errors.h"
#include "src/judge/findings/other_class_leaks.h"
#include "src/judge/limits.h"
#include "src/judge/rank_outcomes.h"
#include "src/judge/scopes.h"
#include "src/judge/standstill.h"

struct judgement {
    const struct evidence *evidence;
    Report *result;
    Scenario *scenario;
    RankOutcomes *outcomes;
    Collector *findings;
    Collector *live;
    Collector *warnings;
    Collector *fault_free_losses;
    Scopes *scopes;
    struct standstill standstill;
};

Report *result_without_run(const Scenario *planned, enum outcome outcome, const char *note)
{
    Report *result = entity_new(&report_schema);
    Scenario *scenario = entity_copy(planned);

    result->version = text_of(COMMFAULT_VERSION);
    result->revision = CURRENT_REVISION;
    scenario->outcome = outcome;
    scenario->note = text_of(note);
    g_ptr_array_add(result->scenarios, scenario);
    return result;
}

static void note_fault(struct judgement *judgement, const Ledger *ledger)
{
    const struct ledger_event *fault = last_injected_fault(ledger);

    if (fault && !judgement->scenario->path)
        scenario_take_fault(judgement->scenario, ledger, fault);
    judgement->findings->spans_calls |= fault && fault->kind == SITE_ALLOC;
}

static void explain_rank(struct judgement *judgement, const Ledger *ledger)
{
    link_consequences(judgement->findings->observations);
    blame_observations(ledger, judgement->findings->observations,
                       judgement->scenario->fault_free_run != NULL);
    if (judgement->evidence->ending == ENDING_STOPPED)
        standstill_add_rank(&judgement->standstill, ledger, judgement->findings);
    collector_merge_rank(judgement->findings);
    collector_merge_rank(judgement->live);
    collector_merge_rank(judgement->warnings);
    collector_merge_rank(judgement->fault_free_losses);
}

static gboolean crash_has_stack(gconstpointer element, gconstpointer detail)
{
    const Finding *finding = element;

    return finding->kind == KIND_CRASH && finding->stack->len > 0 &&
           g_strcmp0(finding->detail, detail) == 0;
}

/* At the first crash the launcher kills the other ranks, perhaps while they record the same crash.
 * A rank that had no time for its stack is treated like one that was killed before it crashed. */
static void drop_half_recorded_crashes(GPtrArray *findings)
{
    for (guint index = findings->len; index-- > 0;) {
        const Finding *finding = findings->pdata[index];
        if (finding->kind == KIND_CRASH && finding->stack->len == 0 &&
            g_ptr_array_find_with_equal_func(findings, finding->detail, crash_has_stack, NULL))
            g_ptr_array_remove_index(findings, index);
    }
}

/* The scenario that a retry follows has reported what the failed call lost and returned. */
static void drop_findings_of_first_call(GPtrArray *findings)
{
    for (guint index = findings->len; index-- > 0;) {
        const Finding *finding = findings->pdata[index];
        if (finding->kind >= KIND_SWALLOWED_ERROR &&
            finding_blame(finding)->mistake != MISTAKE_NO_RECOVERY)
            g_ptr_array_remove_index(findings, index);
    }
}

static void note_subject(Report *result, const Ledger *ledger)
{
    const char *version = ledger_text(ledger, ledger->header.version);
    const char *program = ledger_module_path(ledger, MODULE_PROGRAM, "");
    Scenario *scenario = result_scenario(result);

    if (version && g_str_has_prefix(version, OMPI_VERSION_PREFIX))
        result->mpi_version = text_of(version + strlen(OMPI_VERSION_PREFIX));
    if (!result->mpi_library)
        result->mpi_library = ledger_module_path(ledger, MODULE_MPI, OMPI_LIBRARY_PREFIX);
    if (!program || ledger_is_of_workload(ledger))
        return;
    texts_add_once(result->programs, text_of(base_name(program)));
    if (!scenario->name)
        scenario->name = ledger_text(ledger, ledger->header.name);
    if (scenario->command->len == 0)
        ledger_read_command(ledger, scenario->command);
}

static void look_for_ignored_error(const struct judgement *judgement, const Ledger *ledger)
{
    const struct ledger_event *fault = last_injected_fault(ledger);
    const char *obstacle = ledger_text(ledger, ledger->header.not_stepped);

    if (!fault || fault->kind != SITE_MPI_CALL)
        return;
    if (judgement->evidence->control_paths)
        find_ignored_error(ledger, judgement->evidence, judgement->findings, judgement->warnings);
    else if (judgement->scenario->fault_free_run)
        judgement->scenario->needs_control |= may_have_ignored_error(ledger, judgement->evidence);
    if (obstacle && judgement->scenario->fault_free_run)
        texts_add_once(judgement->result->limits,
                       text_printf("Ignored errors could not be seen: %s.", obstacle));
}

static void read_ledger(struct judgement *judgement, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Ledger) ledger = ledger_load(path, &error);

    if (ledger) {
        g_autoptr(ObjectGraph) graph = object_graph_new(ledger);
        note_subject(judgement->result, ledger);
        rank_outcomes_add(judgement->outcomes, ledger);
        note_fault(judgement, ledger);
        scopes_add(judgement->scopes, ledger);
        limits_add(judgement->result->limits, ledger);
        ending_add_rank(judgement->scenario, ledger, judgement->evidence);
        if (ledger->header.state == LEDGER_KILLED)
            standstill_add_rank(&judgement->standstill, ledger, judgement->findings);
        if (ledger->header.flags & LEDGER_INCOMPLETE || ledger->header.state == LEDGER_KILLED)
            return;
        if (!judgement->scenario->fault_free_run)
            releases_add(judgement->result->releases, ledger);
        find_leaks(graph, judgement->findings, judgement->live);
        find_late_frees(ledger, judgement->findings, judgement->warnings);
        find_other_class_leaks(ledger, judgement->findings, judgement->fault_free_losses);
        find_lost_blocks(ledger, judgement->findings, judgement->fault_free_losses);
        find_errors(graph, judgement->findings);
        look_for_ignored_error(judgement, ledger);
        if (judgement->evidence->memcheck_folder)
            find_memcheck_errors(graph, judgement->evidence->memcheck_folder, judgement->findings,
                                 judgement->fault_free_losses, &error);
        explain_rank(judgement, ledger);
    }
    if (error)
        rank_outcomes_note_problem(judgement->outcomes, text_printf("%s.", error->message));
}

/* Whether the program has done something after which it may well fail. */
static bool has_misuse(const GPtrArray *findings)
{
    EACH (const Finding *, finding, findings) {
        if (finding->kind == KIND_USE_AFTER_FREE || finding->kind == KIND_OVER_RELEASE ||
            finding->kind == KIND_MEMORY_ERROR || finding->kind == KIND_WRONG_RESULT)
            return true;
    }
    return false;
}

static const char *with_ending(const struct judgement *judgement, const char *problem)
{
    const char *ending = judgement->evidence->ending_text;

    return ending ? text_printf("%s %s", problem, ending) : text_of(problem);
}

/* Whether the program may have failed because one of its tests saw what we see. */
static bool has_finding_in_test(const GPtrArray *findings)
{
    EACH (const Finding *, finding, findings) {
        if (finding->scope)
            return true;
    }
    return false;
}

/* Whether an MPI call has failed by itself, and its error handler has ended the job. */
static bool ended_at_own_error(const struct judgement *judgement)
{
    const Ending *ending = judgement->scenario->ending;

    return !judgement->outcomes->fired_rules && ending && ending->how == HOW_MPI_ERROR;
}

/* Returns why the scenario cannot be judged, or NULL if the job ran far enough. */
static const char *find_problem(const struct judgement *judgement)
{
    const RankOutcomes *outcomes = judgement->outcomes;
    enum launch_ending ending = judgement->evidence->ending;
    /* A spawned job that cannot start after its parent's fault ends the launch. */
    bool is_cut_short = outcomes->has_crash || outcomes->has_exit ||
                        (ending == ENDING_STOPPED && outcomes->has_running_rank) ||
                        (outcomes->has_unstarted && outcomes->fired_rules);
    /* The audit's workload is known to be right, so its crash or standstill is a finding even
     * without a fault. */
    bool stood_still = ending == ENDING_STOPPED && !judgement->evidence->has_timed_out;
    bool is_explained =
        outcomes->fired_rules || has_misuse(judgement->result->findings) ||
        ((outcomes->has_crash || stood_still) && judgement->result->programs->len == 0);

    if (judgement->evidence->ledger_paths->len == 0)
        return with_ending(judgement,
                           "No process wrote a ledger: the job did not start or never called MPI, "
                           "the shim was not loaded, or MPI is linked statically.");
    if (outcomes->problem)
        return outcomes->problem;
    if (judgement->evidence->has_timed_out && !outcomes->has_running_rank && !outcomes->has_crash &&
        judgement->result->programs->len > 0)
        return text_of("The job timed out after MPI had ended. Give it longer with --timeout.");
    /* A fault in MPI's start may end the job before the other ranks get that far. */
    if (outcomes->missing_ledger && !outcomes->has_fault_in_start)
        return outcomes->missing_ledger;
    if (outcomes->has_exit && outcomes->has_stuck_rank && !outcomes->has_fault_in_start &&
        judgement->result->findings->len == 0)
        return text_of("The job ended while a rank had not come back from its fault.");
    if (is_cut_short && is_explained)
        return NULL;
    if (outcomes->has_unstarted)
        return with_ending(judgement, "A process did not get through MPI's start.");
    if (ended_at_own_error(judgement) && judgement->result->findings->len > 0)
        return NULL;
    if (outcomes->has_crash || outcomes->has_exit)
        return text_printf(
            "The job failed with no fault%s. %s",
            outcomes->unfinished->len
                ? text_printf(", and MPI was not finalized on %s", ranks_text(outcomes->unfinished))
                : "",
            ending_sentence(judgement->scenario->ending));
    if (outcomes->unfinished->len > 0)
        return with_ending(judgement,
                           text_printf("MPI was not finalized on %s: %s.",
                                       ranks_text(outcomes->unfinished),
                                       is_cut_short ? "the job failed with no fault"
                                                    : "the job is still running, or was killed"));
    if (!outcomes->fired_rules &&
        (is_cut_short || (ending == ENDING_FAILURE && !has_misuse(judgement->result->findings) &&
                          !has_finding_in_test(judgement->result->findings))))
        return with_ending(judgement, "The job failed with no fault.");
    return NULL;
}

static void conclude(const struct judgement *judgement)
{
    Scenario *scenario = judgement->scenario;
    const char *problem = find_problem(judgement);
    const char *unfired =
        note_unfired_rule(scenario, scenario->rule, judgement->outcomes->fired_rules);
    bool has_findings = judgement->result->findings->len > 0;
    bool has_fired = judgement->outcomes->fired_rules != 0;

    scenario->outcome = has_findings ? OUTCOME_FINDINGS : OUTCOME_CLEAN;
    if (problem) {
        scenario->outcome = OUTCOME_ERROR;
        scenario->note = problem;
    } else if (unfired && (scenario->must_fire || !has_fired || !has_findings)) {
        scenario->outcome = OUTCOME_NOT_REACHED;
        scenario->note = unfired;
    } else if (ended_at_own_error(judgement)) {
        /* Its findings may all be suppressed or known, and the job has failed all the same. */
        judgement->result->has_failed_test = !has_misuse(judgement->result->findings);
        scenario->is_aborted = scenario->is_cut_short = true;
        scenario->note = text_of("The job ended at an error of its own. Only what was certainly "
                                 "lost by then was judged.");
    } else if (!scenario->note && judgement->outcomes->has_exit &&
               !judgement->outcomes->has_crash) {
        scenario->is_aborted = true;
        scenario->note = text_of("The job ended at the error, as the default error handler makes "
                                 "it. Only what the failed call left behind was judged.");
        if (judgement->result->programs->len > 0 && has_fired)
            texts_add_once(
                judgement->result->limits,
                text_of("Where the job aborted at the error, the program's clean-up did not run "
                        "and was not judged. To get further, set MPI_ERRORS_RETURN with "
                        "MPI_Comm_set_errhandler, and handle the error."));
    }
    if (judgement->evidence->splits_scopes)
        scopes_split(judgement->scopes, judgement->result, judgement->outcomes,
                     judgement->evidence->ending == ENDING_FAILURE);
    if (!problem)
        g_ptr_array_set_size(judgement->result->live, 0);
}

Report *judge_scenario(const Scenario *planned, const struct evidence *evidence)
{
    Report *result = result_without_run(planned, OUTCOME_ERROR, NULL);
    g_autoptr(RankOutcomes) outcomes = rank_outcomes_new();
    g_autoptr(Collector) findings = collector_new(result->findings);
    g_autoptr(Collector) live = collector_new(result->live);
    g_autoptr(Collector) warnings = collector_new(result->warnings);
    g_autoptr(Collector) fault_free_losses = collector_new(result->fault_free_losses);
    g_autoptr(Scopes) scopes = scopes_new();
    struct judgement judgement = {evidence, result,   result_scenario(result), outcomes, findings,
                                  live,     warnings, fault_free_losses,       scopes};

    result->has_checked_heap = evidence->memcheck_folder != NULL;
    EACH (const char *, path, evidence->ledger_paths)
        read_ledger(&judgement, path);
    rank_outcomes_close(outcomes);
    drop_half_recorded_crashes(result->findings);
    if (!evidence->memcheck_folder &&
        (outcomes->has_crash || outcomes->has_exit || outcomes->has_unstarted))
        drop_lost_blocks(result->findings);
    if (planned->follows)
        drop_findings_of_first_call(result->findings);
    judgement.scenario->has_failed_cleanly =
        result->programs->len == 0 && outcomes->ledger_count && all_got_the_same_error(outcomes) &&
        outcomes->unfinished->len == 0 && !outcomes->has_crash && !has_misuse(result->findings);
    judgement.scenario->rank_count = outcomes->rank_count;
    judgement.scenario->is_cut_short = outcomes->has_crash;
    if (!judgement.scenario->rule)
        judgement.scenario->rule = outcomes->rules;
    if (evidence->ending == ENDING_STOPPED && !outcomes->has_crash)
        standstill_judge(&judgement.standstill, evidence, outcomes, judgement.scenario, findings);
    standstill_clear(&judgement.standstill);
    EACH (Finding *, finding, result->findings) {
        ranks_normalize(finding->ranks);
        /* The fault may have been another rank's. */
        EACH (Blame *, blame, finding->blames)
            blame->is_on_error_path |= finding->kind == KIND_CRASH && outcomes->fired_rules;
    }
    EACH (const Finding *, objects, result->live)
        ranks_normalize(objects->ranks);
    EACH (const Finding *, warning, result->warnings)
        ranks_normalize(warning->ranks);
    conclude(&judgement);
    return result;
}
