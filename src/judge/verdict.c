#include "src/judge/verdict.h"

#include "inject/rule.h"
#include "reports/describe.h"
#include "src/judge/attendance.h"
#include "src/judge/defect_findings.h"
#include "src/judge/leak_findings.h"
#include "src/judge/memcheck_log.h"

struct trial {
    const struct evidence *evidence;
    Report *result;
    Scenario *scenario;
    Attendance *attendance;
    Collector *findings;
    Collector *live;
    Finding *hang; /* ready, should the job turn out to have hung */
};

Report *result_without_run(const Scenario *planned, enum outcome outcome, const char *note)
{
    Report *result = record_new(&report_shape);
    Scenario *scenario = record_copy(planned);

    scenario->outcome = outcome;
    scenario->note = text_of(note);
    g_ptr_array_add(result->scenarios, scenario);
    return result;
}

static const char *describe_fault(const struct ledger_event *fault, const char *call)
{
    const char *name = rule_error_name(fault->hit.error);
    const char *error = name ? name : text_printf("%d", fault->hit.error);
    const char *step = text_printf("%s failed with %s", site_specs[fault->kind].name, error);
    const char *sequel = "the call never returned";

    if (fault->kind == SITE_ALLOC)
        step = text_printf("allocation %u failed", fault->hit.step);
    else if (fault->kind == SITE_PROC_RESOLVE)
        step = "a proc appeared between two reads";
    if (fault->flags & FLAG_SWALLOWED)
        sequel = "the call returned success";
    else if (fault->flags & FLAG_REPORTED)
        sequel = text_printf("the call returned error %d", fault->hit.returned);
    return text_printf("in %s, %s, and %s", call ? call : "?", step, sequel);
}

static void note_fault(struct trial *trial, const Ledger *ledger)
{
    const struct ledger_event *fault = last_fault(ledger);

    if (fault && !trial->scenario->path) {
        const char *call = ledger_text(ledger, fault->call);
        trial->scenario->path = describe_fault(fault, call);
        trial->scenario->site = text_of(site_specs[fault->kind].name);
        if (!trial->scenario->unharmed || !trial->scenario->call)
            trial->scenario->call = call;
        g_clear_pointer(&trial->hang, record_unref);
    }
    if (!trial->hang)
        trial->hang = finding_new(ledger, KIND_HANG, fault ? OWNER_MPI : OWNER_APPLICATION,
                                  ledger_text(ledger, fault ? fault->call : ledger->header.call),
                                  ledger_stack(ledger, fault ? fault->stack : 0));
    trial->findings->spans_calls |= fault && fault->kind == SITE_ALLOC;
}

static void read_ledger(struct trial *trial, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Ledger) ledger = ledger_load(path, &error);

    if (ledger) {
        g_autoptr(ObjectGraph) graph = object_graph_new(ledger);
        const char *version = ledger_text(ledger, ledger->header.version);
        if (version && g_str_has_prefix(version, "Open MPI v"))
            trial->result->mpi_version = text_of(version + strlen("Open MPI v"));
        attendance_add(trial->attendance, ledger);
        note_fault(trial, ledger);
        if (ledger->header.flags & LEDGER_INCOMPLETE)
            return;
        find_leaks(graph, trial->findings, trial->live);
        find_defects(graph, trial->findings);
        if (trial->evidence->memcheck_folder)
            find_memcheck_errors(graph, trial->evidence->memcheck_folder, trial->findings, &error);
    }
    if (error)
        attendance_note_problem(trial->attendance, text_printf("%s.", error->message));
}

static void judge_standstill(struct trial *trial)
{
    const Attendance *attendance = trial->attendance;

    if (fault_was_partial(attendance) && attendance->has_waiting_rank &&
        !attendance->has_stuck_rank) {
        trial->scenario->note = text_of(
            "Expected wait: the fault fired on some ranks only, and the others waited for "
            "them until the job was stopped. That comes from the fault, not from a defect.");
        attendance_list_places(attendance, trial->scenario->waiting);
        return;
    }
    Finding *hang = g_steal_pointer(&trial->hang);
    const char *aspect = NULL;
    trial->scenario->is_cut_short = true;
    if (attendance->unfinished->len > 0) {
        g_array_set_size(hang->ranks, 0);
        g_array_append_vals(hang->ranks, attendance->unfinished->data, attendance->unfinished->len);
    }
    EACH (const Frame *, frame, hang->stack) {
        if (trial->findings->spans_calls && !aspect && frame->is_exported)
            aspect = frame->function;
    }
    hang->detail = trial->evidence->ending_text;
    attendance_list_places(attendance, hang->other_stacks);
    if (hang->stack->len)
        add_labelled_stack(hang->other_stacks, "after the fault at", hang->stack);
    collect(trial->findings, hang, aspect);
}

static bool has_misuse(const GPtrArray *findings)
{
    EACH (const Finding *, finding, findings) {
        if (finding->kind == KIND_USE_AFTER_FREE || finding->kind == KIND_OVER_RELEASE ||
            finding->kind == KIND_MEMORY_ERROR)
            return true;
    }
    return false;
}

static const char *with_ending(const struct trial *trial, const char *problem)
{
    const char *ending = trial->evidence->ending_text;

    return ending ? text_printf("%s %s", problem, ending) : text_of(problem);
}

/* NULL when the job ran far enough to be judged. */
static const char *find_problem(const struct trial *trial)
{
    const Attendance *attendance = trial->attendance;
    enum ending ending = trial->evidence->ending;
    bool is_cut_short = attendance->has_crash || attendance->has_exit || ending == ENDING_STOPPED;

    if (trial->evidence->ledger_paths->len == 0)
        return with_ending(trial,
                           "No process wrote a ledger: the job did not start or never called MPI, "
                           "the shim was not loaded, or MPI is linked statically.");
    if (attendance->problem)
        return attendance->problem;
    if (attendance->has_exit && attendance->has_stuck_rank && trial->result->findings->len == 0)
        return text_of("The job ended while a rank had not come back from its fault.");
    if (is_cut_short && (attendance->fired_rules || has_misuse(trial->result->findings)))
        return NULL;
    if (attendance->has_unstarted)
        return with_ending(trial, "A process did not get through MPI's start.");
    if (attendance->unfinished->len > 0)
        return with_ending(trial,
                           text_printf("MPI was not finalized on %s: %s.",
                                       ranks_text(attendance->unfinished),
                                       is_cut_short ? "the job failed with no fault"
                                                    : "the job is still running, or was killed"));
    if (!attendance->fired_rules && (is_cut_short || ending == ENDING_FAILURE))
        return with_ending(trial, "The job failed with no fault.");
    return NULL;
}

/* NULL when every rule has fired. */
static const char *find_unfired_rule(const struct trial *trial)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);
    Scenario *scenario = trial->scenario;

    if (!scenario->rule || !rules_parse(set, scenario->rule))
        return NULL;
    for (unsigned index = 0; index < set->count; index++) {
        const struct rule *rule = &set->rules[index];
        if (trial->attendance->fired_rules & 1U << index)
            continue;
        if (!scenario->site)
            scenario->site = text_of(site_specs[rule->site].name);
        return text_printf("Rule %u of '%s' never fired, so its path did not run.", index + 1,
                           scenario->rule);
    }
    return NULL;
}

static void conclude(const struct trial *trial)
{
    Scenario *scenario = trial->scenario;
    const char *problem = find_problem(trial);
    const char *unfired = find_unfired_rule(trial);
    bool has_findings = trial->result->findings->len > 0;
    bool has_fired = trial->attendance->fired_rules != 0;

    scenario->outcome = has_findings ? OUTCOME_FINDINGS : OUTCOME_CLEAN;
    if (problem) {
        scenario->outcome = OUTCOME_ERROR;
        scenario->note = problem;
    } else if (unfired && (scenario->must_fire || !has_fired || !has_findings)) {
        scenario->outcome = OUTCOME_NOT_REACHED;
        scenario->note = unfired;
    } else if (!scenario->note && trial->attendance->has_exit && !trial->attendance->has_crash) {
        scenario->note = text_of("The job ended at the error, as the default error handler makes "
                                 "it. Only what the failed call left behind was judged.");
    }
    if (!problem)
        g_ptr_array_set_size(trial->result->live, 0);
}

Report *judge_scenario(const Scenario *planned, const struct evidence *evidence)
{
    Report *result = result_without_run(planned, OUTCOME_ERROR, NULL);
    g_autoptr(Attendance) attendance = attendance_new();
    g_autoptr(Collector) findings = collector_new(result->findings);
    g_autoptr(Collector) live = collector_new(result->live);
    struct trial trial = {evidence, result, result_scenario(result), attendance, findings,
                          live,     NULL};

    EACH (const char *, path, evidence->ledger_paths)
        read_ledger(&trial, path);
    attendance_close(attendance);
    trial.scenario->rank_count = attendance->rank_count;
    trial.scenario->is_cut_short = attendance->has_crash;
    if (!trial.scenario->rule)
        trial.scenario->rule = attendance->rules;
    if (evidence->ending == ENDING_STOPPED && trial.hang && !attendance->has_crash)
        judge_standstill(&trial);
    record_unref(trial.hang);
    fold_consequences(result->findings);
    EACH (const Finding *, finding, result->findings)
        ranks_normalize(finding->ranks);
    EACH (const Finding *, site, result->live)
        ranks_normalize(site->ranks);
    conclude(&trial);
    return result;
}
