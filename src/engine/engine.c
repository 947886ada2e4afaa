#include "src/engine/engine.h"

#include "src/engine/controls.h"
#include "src/engine/coverage.h"
#include "src/engine/early_advice.h"
#include "src/engine/fork/fork_pool.h"
#include "src/engine/launch/launch.h"
#include "src/engine/launch/preloading.h"
#include "src/engine/plan/dry_run.h"
#include "src/engine/plan/fault_plan.h"
#include "src/engine/plan/first_runs.h"
#include "src/engine/progress.h"
#include "src/engine/replays.h"
#include "src/engine/store/campaign_identity.h"
#include "src/engine/store/output_folder.h"
#include "src/engine/suites/suite_jobs.h"
#include "src/engine/suites/test_names.h"
#include "src/readers/ledger_reader.h"
#include "src/readers/source_files.h"

struct engine {
    const Campaign *campaign;
    Journal *journal;
    Progress *progress;
    GHashTable *test_names;
    Sources *sources;
    Coverage *coverage;      /* NULL without --diff */
    double deadline;         /* of --budget, in seconds of the monotonic clock */
    const GPtrArray *faults; /* NULL until they run */
    struct early_advice advice;
    bool is_out_of_time;
};

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Returns whether further faults may be started. */
static bool keep_to_budget(struct engine *engine)
{
    engine->is_out_of_time = engine->campaign->budget > 0 && now() >= engine->deadline;
    for (guint index = 0; engine->is_out_of_time && index < engine->faults->len; index++)
        ((Task *)engine->faults->pdata[index])->is_put_off = true;
    return !engine->is_out_of_time;
}

static bool store(const struct launch_end *end, const Report *result, void *data)
{
    struct engine *engine = data;

    if (!end->task->scenario->fault_free_run && result_scenario(result)->outcome != OUTCOME_ERROR) {
        g_autoptr(GPtrArray) files = files_of_launch(end->task, end->ledger_paths);
        journal_add_files(engine->journal, files);
    }
    sources_add_line_texts(engine->sources, result);
    if (engine->coverage)
        coverage_store(engine->coverage);
    journal_add_result(engine->journal, result, end->seconds);
    progress_advance(engine->progress, result);
    early_advice_note(&engine->advice, result_scenario(result));
    /* The control and the second run are still to come. */
    if (result_scenario(result)->needs_control)
        engine->deadline -= 2 * end->seconds / launches_at_once(engine->campaign, end->task);
    bool has_time = !engine->faults || keep_to_budget(engine);
    return !engine->journal->write_error && (has_time || !result_scenario(result)->is_forked);
}

static bool store_launched(const struct launch_end *end, void *data)
{
    const struct engine *engine = data;
    g_autoptr(Report) result = engine->campaign->mode == MODE_RUN
                                   ? judge_jobs(engine->campaign, end, engine->test_names)
                                   : launch_judge(engine->campaign, end);

    return store(end, result, data);
}

/* Returns the task's stored scenario, or NULL if it still has to run. A run that ended in an error
 * gave no verdict, so a resumed campaign tries it again. */
static const Scenario *finished_scenario(const Journal *journal, const Task *task)
{
    const Report *result = g_hash_table_lookup(journal->results, task->scenario->id);

    return result && result_scenario(result)->outcome != OUTCOME_ERROR ? result_scenario(result)
                                                                       : NULL;
}

/* Whether this shard still has to run the task. A finished run without a fault is repeated if its
 * ledgers are gone, because the faults are planned from them. */
static bool is_due(const struct engine *engine, const Task *task)
{
    const Campaign *campaign = engine->campaign;

    if (!finished_scenario(engine->journal, task))
        return scenario_is_in_shard(task->scenario, campaign->shard, campaign->shard_count);
    if (task->scenario->fault_free_run)
        return false;
    g_autofree char *folder = launch_folder(campaign->output, task->scenario->id);
    g_autoptr(GPtrArray) ledgers = ledger_paths_in(folder);
    return ledgers->len == 0;
}

static GPtrArray *due_tasks(const struct engine *engine, const GPtrArray *tasks)
{
    GPtrArray *due = g_ptr_array_new();

    EACH (Task *, task, tasks) {
        if (task->command && !task->is_put_off && is_due(engine, task))
            g_ptr_array_add(due, task);
    }
    return due;
}

static bool run_stage(struct engine *engine, const char *stage, const GPtrArray *tasks)
{
    g_autoptr(GPtrArray) due = due_tasks(engine, tasks);
    g_autoptr(GPtrArray) unforkable = g_ptr_array_new();
    g_autoptr(GPtrArray) forkable = g_ptr_array_new();

    EACH (Task *, task, due)
        g_ptr_array_add(task->fork_group ? forkable : unforkable, task);
    progress_begin(engine->progress, engine->campaign->mode == MODE_RUN ? NULL : stage, due->len,
                   unforkable->len);
    /* Launches come first, since each takes longer to start once commfault holds many results. */
    bool goes_on = !engine->journal->write_error &&
                   launch_all(engine->campaign, unforkable, store_launched, engine) &&
                   !engine->is_out_of_time && run_forked(engine->campaign, forkable, store, engine);
    if (goes_on) {
        g_autoptr(GPtrArray) rest = due_tasks(engine, forkable);
        engine->progress->to_launch = rest->len;
        goes_on = launch_all(engine->campaign, rest, store_launched, engine);
    }
    progress_end(engine->progress);
    return goes_on || (engine->is_out_of_time && !engine->journal->write_error);
}

/* The audit's own workload is correct, so a launch that gave no verdict had trouble with the
 * machine or the launcher. Such a task is still due, and gets one more try. */
static bool run_stage_with_retry(struct engine *engine, const char *stage, const GPtrArray *tasks)
{
    enum {
        MOST_RETRIES = 16 /* more than that do not fail by chance */
    };

    if (!run_stage(engine, stage, tasks))
        return false;
    g_autoptr(GPtrArray) failed = due_tasks(engine, tasks);
    return engine->campaign->mode != MODE_AUDIT || failed->len == 0 || failed->len > MOST_RETRIES ||
           run_stage(engine, "Retries", failed);
}

static void store_plan(Journal *journal, const GPtrArray *tasks, bool is_complete)
{
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new();

    EACH (const Task *, task, tasks)
        g_ptr_array_add(scenarios, task->scenario);
    journal_add_plan(journal, scenarios, is_complete);
}

/* Plans the faults of every first run into `faults`. `whole_plan` receives each first run followed
 * by its faults, which is the order of the report. */
static bool plan_all_faults(const struct engine *engine, const GPtrArray *first_runs,
                            GPtrArray *faults, GPtrArray *whole_plan, GError **error)
{
    g_autoptr(GHashTable) failed_places = g_hash_table_new(NULL, NULL);
    struct plan_context context = {failed_places, engine->journal->changed_lines};

    EACH (Task *, task, first_runs) {
        const Scenario *outcome = finished_scenario(engine->journal, task);
        double seconds =
            GPOINTER_TO_UINT(g_hash_table_lookup(engine->journal->durations, task->scenario->id)) /
            1000.0;
        guint known = faults->len;
        g_ptr_array_add(whole_plan, task);
        if (outcome && outcome->outcome != OUTCOME_NOT_REACHED &&
            !(task->audit_case && outcome->is_cut_short) &&
            !plan_faults(engine->campaign, task, outcome, seconds, &context, faults, error))
            return false;
        while (known < faults->len)
            g_ptr_array_add(whole_plan, g_ptr_array_index(faults, known++));
    }
    return true;
}

static void store_unreached(const struct engine *engine, const GPtrArray *tasks)
{
    EACH (const Task *, task, tasks) {
        if (task->command || !is_due(engine, task))
            continue;
        g_autoptr(Report) result =
            result_without_run(task->scenario, OUTCOME_NOT_REACHED, task->scenario->note);
        journal_add_result(engine->journal, result, 0);
    }
}

/* Runs the faults, and then the retries of those after which every rank could go on. */
static bool run_faults(struct engine *engine, const GPtrArray *faults)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    g_autoptr(GPtrArray) retries = g_ptr_array_new();

    EACH (Task *, task, faults)
        g_ptr_array_add(task->scenario->follows ? retries : failures, task);
    store_unreached(engine, failures);
    if (!run_stage_with_retry(engine, "Faults", failures))
        return false;
    EACH (Task *, task, retries) {
        const Report *first =
            g_hash_table_lookup(engine->journal->results, task->scenario->follows);
        if (!first || !result_scenario(first)->has_failed_cleanly)
            task_leave_untried(task, "There is nothing to go on from: not every rank came back "
                                     "unharmed and with the error.");
    }
    store_unreached(engine, retries);
    return retries->len == 0 || run_stage_with_retry(engine, "Calls after a failure", retries);
}

/* Runs the scenarios that may have ignored their errors again, each after its control. */
static bool settle_ignored_errors(struct engine *engine, const GPtrArray *faults)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();

    EACH (Task *, task, faults) {
        const Report *result = g_hash_table_lookup(engine->journal->results, task->scenario->id);
        if (!result || !result_scenario(result)->needs_control)
            continue;
        task->is_put_off = false;
        task_refuse_fork(engine->campaign, task, "it is compared with a control run");
        task_replay_with_history(task);
        g_ptr_array_add(tasks, task);
    }
    if (!run_controls(engine->campaign, tasks, engine->progress))
        return false;
    progress_begin(engine->progress, "Ignored errors", tasks->len, tasks->len);
    bool goes_on = launch_all(engine->campaign, tasks, store_launched, engine);
    progress_end(engine->progress);
    return goes_on;
}

static bool run_planned(struct engine *engine, GPtrArray *faults)
{
    if (engine->campaign->mode == MODE_SWEEP)
        plan_order_by_worth(faults);
    engine->faults = faults;
    keep_to_budget(engine);
    if (engine->campaign->mode != MODE_AUDIT && !engine->campaign->acts_as_test) {
        g_autoptr(GPtrArray) due = due_tasks(engine, faults);
        engine->advice = early_advice_new(due->len);
    }
    bool goes_on = run_faults(engine, faults);
    engine->faults = NULL;
    return goes_on && settle_ignored_errors(engine, faults);
}

static bool run_all_stages(struct engine *engine, const GPtrArray *first_runs, GError **error)
{
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GPtrArray) whole_plan = g_ptr_array_new();
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) stored = g_hash_table_get_values(engine->journal->results);

    for (const GList *result = stored; result; result = result->next)
        progress_count_defects(engine->progress, result->data);
    store_plan(engine->journal, first_runs, engine->campaign->mode == MODE_RUN);
    if (engine->campaign->mode == MODE_RUN && engine->campaign->wants_history &&
        task_follow_failed_call(first_runs->pdata[0]) &&
        !run_controls(engine->campaign, first_runs, engine->progress))
        return true;
    if (!run_stage_with_retry(engine, "Runs without a fault", first_runs))
        return true;
    if (!plan_all_faults(engine, first_runs, faults, whole_plan, error))
        return false;
    if (engine->campaign->is_dry_run) {
        print_plan(engine->campaign, engine->journal, whole_plan,
                   faults->len ? launches_at_once(engine->campaign, faults->pdata[0]) : 1);
        return true;
    }
    store_plan(engine->journal, whole_plan, true);
    EACH (Task *, task, whole_plan)
        g_hash_table_insert(by_id, (char *)task->scenario->id, task);
    if (run_planned(engine, faults))
        replay_findings(engine->campaign, by_id, engine->journal, engine->progress,
                        engine->sources);
    return true;
}

static bool has_needed_tools(const Campaign *campaign, GError **error)
{
    g_autofree char *valgrind = g_find_program_in_path("valgrind");

    if (!campaign->uses_valgrind || valgrind)
        return shim_is_usable(error);
    return give_up(error, "valgrind is not on the PATH; install it");
}

Journal *campaign_execute(Campaign *campaign, const ReportFilters *filters, GError **error)
{
    g_autoptr(GPtrArray) first_runs =
        has_needed_tools(campaign, error) ? plan_first_runs(campaign, error) : NULL;
    g_autoptr(Journal) journal = first_runs
                                     ? journal_begin(campaign, campaign_identity(campaign),
                                                     programs_identity(first_runs), filters, error)
                                     : NULL;
    g_autoptr(Progress) progress = progress_new(campaign->acts_as_test);
    g_autoptr(GHashTable) test_names =
        journal && campaign->mode == MODE_RUN ? test_names_of(campaign->command) : NULL;
    g_autoptr(Sources) sources = sources_new(campaign->render_options.source_root);
    g_autoptr(Coverage) coverage =
        journal && campaign->diff ? coverage_start(campaign, journal, sources) : NULL;

    if (!journal || !run_all_stages(&(struct engine){campaign, journal, progress, test_names,
                                                     sources, coverage, now() + campaign->budget},
                                    first_runs, error))
        return NULL;
    if (!journal->write_error)
        return g_steal_pointer(&journal);
    g_propagate_error(error, g_steal_pointer(&journal->write_error));
    return NULL;
}
