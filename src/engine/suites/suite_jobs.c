#include "src/engine/suites/suite_jobs.h"

#include "src/engine/suites/test_names.h"
#include "src/judge/fault_notes.h"
#include "src/readers/ledger_reader.h"

struct job {
    const LaunchRecord *record; /* NULL under a launcher that left none */
    GPtrArray *paths;
    guint fired_rules;
    int exit_status; /* the highest of its ranks' */
    bool has_unfinished_rank;
    bool has_exit; /* a rank aborted, or exited without finalizing */
    bool has_crash;
};

struct run {
    const Campaign *campaign;
    const struct launch_end *end;
    GHashTable *test_names;
    GPtrArray *jobs;
};

static void job_free(void *job)
{
    g_ptr_array_unref(((struct job *)job)->paths);
    g_free(job);
}

static struct job *add_job(GPtrArray *jobs, GHashTable *by_number, guint64 number)
{
    struct job *job = g_new0(struct job, 1);

    job->paths = g_ptr_array_new();
    g_ptr_array_add(jobs, job);
    g_hash_table_insert(by_number, GSIZE_TO_POINTER(number), job);
    return job;
}

static void add_rank(struct job *job, char *path, const struct ledger_header *header)
{
    g_ptr_array_add(job->paths, path);
    job->fired_rules |= header->fired_rules;
    job->exit_status = MAX(job->exit_status, header->exit_status);
    job->has_unfinished_rank |= header->state != LEDGER_FINALIZED && header->state != LEDGER_KILLED;
    job->has_exit |= header->state == LEDGER_ABORTED || header->state == LEDGER_EXITED;
    job->has_crash |= header->signal != 0;
}

/* A ledger that names no launch belongs to the only one, or else goes by Open MPI's job. */
static GPtrArray *group_ledgers(const GPtrArray *records, const GPtrArray *paths)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(job_free);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);

    EACH (const LaunchRecord *, record, records)
        add_job(jobs, by_number, record->number)->record = record;
    EACH (char *, path, paths) {
        struct ledger_header header;
        ledger_peek(path, &header);
        guint64 number = header.launch ? header.launch : header.job;
        struct job *job = g_hash_table_lookup(by_number, GSIZE_TO_POINTER(number));
        if (!job && jobs->len > 0 && (records->len == 1 || !number))
            job = g_ptr_array_index(jobs, 0);
        add_rank(job ? job : add_job(jobs, by_number, number), path, &header);
    }
    return jobs;
}

/* Returns a sentence on the launches that left no ledger, or NULL, and removes those. */
static const char *remove_unseen(GPtrArray *jobs)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new();

    for (guint index = jobs->len; index-- > 0;) {
        const struct job *job = g_ptr_array_index(jobs, index);
        if (job->paths->len > 0)
            continue;
        g_ptr_array_insert(commands, 0, (char *)texts_joined(job->record->words, " "));
        g_ptr_array_remove_index(jobs, index);
    }
    return commands->len ? text_printf("These launches wrote no ledger, and were not judged: %s.",
                                       texts_listed(commands))
                         : NULL;
}

static struct evidence evidence_of(const struct run *run, const GPtrArray *paths)
{
    const struct launch_end *end = run->end;
    /* A test's driver knows which exit statuses are right. */
    bool is_left_to_driver = run->campaign->acts_as_test && end->exit_status > 0;

    return (struct evidence){paths,
                             is_left_to_driver ? ENDING_UNKNOWN : end->ending,
                             end->ending_text,
                             run->campaign->uses_valgrind ? end->folder : NULL,
                             end->has_timed_out,
                             end->was_busy,
                             MAX(end->exit_status, 0),
                             true,
                             end->task->control_paths};
}

/* How the command ended says little about one of its jobs. */
static struct evidence evidence_of_one(const struct run *run, const struct job *job)
{
    struct evidence evidence = evidence_of(run, job->paths);

    if (evidence.ending == ENDING_STOPPED && job->has_unfinished_rank && !job->has_exit &&
        !job->has_crash)
        return evidence;
    evidence.exit_status = job->exit_status;
    bool has_failed = job->has_unfinished_rank || job->exit_status;
    evidence.ending =
        has_failed && evidence.ending == ENDING_FAILURE ? ENDING_FAILURE : ENDING_UNKNOWN;
    evidence.ending_text =
        job->exit_status ? text_printf("A rank exited with status %d.", job->exit_status) : NULL;
    return evidence;
}

/* Returns the planned scenario, with what the job's launch record says. */
static Scenario *plan_job(const struct run *run, const struct job *job)
{
    Scenario *scenario = entity_copy(run->end->task->scenario);
    bool is_driver_content =
        run->campaign->acts_as_test || (run->jobs->len > 1 && run->end->ending == ENDING_SUCCESS);

    if (run->end->has_timed_out)
        scenario->replay = task_replay_with_timeout(run->campaign, run->end->task);
    if (!job)
        return scenario;
    scenario->name = job->record ? test_name_of(job->record, run->test_names) : NULL;
    /* A driver may expect a test to fail. One that exits with 0 only seems to have passed. */
    scenario->is_expected_error =
        is_driver_content && job->has_exit && job->exit_status && !job->has_crash;
    if (run->jobs->len == 1)
        return scenario;
    g_autoptr(Ledger) ledger = ledger_load(job->paths->pdata[0], NULL);
    if (ledger)
        ledger_read_command(ledger, scenario->command);
    scenario->part_of = scenario->id;
    scenario->id = scenario_label(scenario);
    if (job->record) {
        g_autoptr(GPtrArray) command = launch_record_command(job->record, run->end->environment);
        EACH (const char *, word, command)
            g_ptr_array_add(scenario->launch, (char *)text_of(word));
        scenario->replay =
            replay_command(run->campaign, command, scenario->rule, run->end->task->timeout);
    }
    return scenario;
}

static Report *judge_job(const Scenario *planned, struct evidence evidence)
{
    Report *result = judge_scenario(planned, &evidence);

    result_scenario(result)->is_expected_error &= result_scenario(result)->outcome == OUTCOME_ERROR;
    EACH (const Report *, part, result->parts) {
        Scenario *scope = result_scenario(part);
        scope->is_expected_error &= scope->outcome == OUTCOME_ERROR;
        if (scope->is_test)
            scope->replay = text_printf(
                "env %s %s",
                shell_word(text_printf("%s=%s", variable_name(VARIABLE_TEST), scope->name)),
                scope->replay);
    }
    return result;
}

static Report *judge_several(const struct run *run)
{
    const struct launch_end *end = run->end;
    Report *whole = result_without_run(end->task->scenario, OUTCOME_CLEAN, NULL);
    guint fired_rules = 0;
    bool is_ending_explained = false;

    EACH (const struct job *, job, run->jobs)
        fired_rules |= job->fired_rules;
    /* A rule has to fire in some job, not in each. */
    bool has_unfired_rule =
        note_unfired_rule(result_scenario(whole), end->task->scenario->rule, fired_rules);
    EACH (const struct job *, job, run->jobs) {
        g_autoptr(Scenario) planned = plan_job(run, job);
        struct evidence evidence = evidence_of_one(run, job);
        planned->must_fire = has_unfired_rule;
        Report *part = judge_job(planned, evidence);
        g_ptr_array_add(whole->parts, part);
        whole->mpi_version = whole->mpi_version ? whole->mpi_version : part->mpi_version;
        is_ending_explained |= evidence.ending == ENDING_FAILURE;
        if (scenario_is_inconclusive(result_scenario(part)))
            result_scenario(whole)->outcome = OUTCOME_ERROR;
    }
    enum launch_ending ending = evidence_of(run, NULL).ending;
    if (ending == ENDING_STOPPED)
        texts_add_once(
            whole->problems,
            text_of("The command was stopped before its end, so it may have had more jobs."));
    else if (ending == ENDING_FAILURE && !is_ending_explained &&
             !(fired_rules && end->task->scenario->rule))
        texts_add_once(whole->problems,
                       text_printf("%s None of its MPI jobs had failed.", end->ending_text));
    if (whole->problems->len > 0)
        result_scenario(whole)->outcome = OUTCOME_ERROR;
    return whole;
}

Report *judge_jobs(const Campaign *campaign, const struct launch_end *end, GHashTable *test_names)
{
    g_autoptr(GPtrArray) records = launch_records_in(end->folder);
    g_autoptr(GPtrArray) jobs = group_ledgers(records, end->ledger_paths);
    const char *unseen = remove_unseen(jobs);
    struct run run = {campaign, end, test_names, jobs};
    Report *result;

    if (jobs->len > 1) {
        result = judge_several(&run);
    } else if (jobs->len == 0 && !unseen && !end->unobserved && campaign->acts_as_test &&
               (end->exit_status >= 0 || end->exit_signal)) {
        result =
            result_without_run(end->task->scenario, OUTCOME_NOT_REACHED, "It started no MPI job.");
        result_scenario(result)->must_fire = false;
        result_scenario(result)->name = text_of(variable_value(VARIABLE_NAME));
    } else {
        g_autoptr(Scenario) planned = plan_job(&run, jobs->len ? jobs->pdata[0] : NULL);
        result = judge_job(planned, evidence_of(&run, end->ledger_paths));
    }
    result_scenario(result)->exit_status = MAX(end->exit_status, 0);
    result_scenario(result)->exit_signal = end->exit_signal;
    texts_add_once(result->limits, jobs->len ? unseen : NULL);
    if (end->unobserved)
        texts_add_once(result->problems,
                       text_printf("The MPI program %s ran without the shim, and was not judged. "
                                   "Whatever starts it has to pass its environment on.",
                                   end->unobserved));
    return result;
}
