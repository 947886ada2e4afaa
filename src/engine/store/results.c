#include "src/engine/store/results.h"

#include "reports/compare/merge.h"
#include "reports/compare/split.h"
#include "reports/model/identity.h"
#include "src/engine/store/output_folder.h"
#include "src/engine/store/plan_facts.h"
#include "src/input/input_file.h"
#include "src/judge/verdict.h"
#include "src/readers/ledger_reader.h"
#include "src/readers/source_files.h"

struct inputs {
    GPtrArray *journals;
    GPtrArray *results;
    GPtrArray *problems;
    GHashTable *scenario_ids;
};

static void inputs_clear(struct inputs *inputs)
{
    g_ptr_array_unref(inputs->journals);
    g_ptr_array_unref(inputs->results);
    g_ptr_array_unref(inputs->problems);
    g_hash_table_unref(inputs->scenario_ids);
}

static struct inputs inputs_new(GDestroyNotify free_journal)
{
    return (struct inputs){g_ptr_array_new_with_free_func(free_journal), entity_list_new(),
                           g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

/* Makes a result for a scenario that has none stored. If it is the campaign's only job, which may
 * be running or interrupted, its ledgers are judged to show what is alive in it. */
static Report *result_of_unfinished(const Journal *journal, const Scenario *planned)
{
    g_autofree char *folder = launch_folder(journal->folder, planned->id);
    g_autoptr(GPtrArray) paths = ledger_paths_in(folder);

    if (journal->plan->len == 1 && paths->len > 0)
        return judge_scenario(planned, &(struct evidence){.ledger_paths = paths});
    return result_without_run(planned, OUTCOME_ERROR, NULL);
}

static Report *stored_result(const struct inputs *inputs, const Scenario *planned)
{
    Report *chosen = NULL;

    /* Every shard repeats the runs without a fault. Prefer a result that is an error, because that
     * shard then skipped the faults of this run, and the report must not hide that. */
    EACH (const Journal *, journal, inputs->journals) {
        Report *result = g_hash_table_lookup(journal->results, planned->id);
        if (result && (!chosen || result_scenario(result)->outcome == OUTCOME_ERROR))
            chosen = result;
    }
    return chosen;
}

static void add_journal(const struct inputs *inputs, const Journal *journal)
{
    guint remaining = 0;

    EACH (const Scenario *, planned, journal->plan) {
        if (!scenario_is_in_shard(planned, journal->shard, journal->shard_count))
            continue;
        const Report *own = g_hash_table_lookup(journal->results, planned->id);
        remaining += !own || result_scenario(own)->needs_control;
        if (!g_hash_table_add(inputs->scenario_ids, (char *)planned->id))
            continue;
        Report *result = stored_result(inputs, planned);
        g_ptr_array_add(inputs->results,
                        result ? entity_ref(result) : result_of_unfinished(journal, planned));
    }
    if (remaining || !journal->is_plan_complete)
        g_ptr_array_add(
            inputs->problems,
            (char *)text_printf("The campaign in %s has not finished: %s%s remain%s. Unless "
                                "it is still running, run it again with --resume.",
                                journal->folder, journal->is_plan_complete ? "" : "at least ",
                                counted(remaining, "scenario"), remaining == 1 ? "s" : ""));
}

static int by_plan(const void *left, const void *right, void *plan_order)
{
    guint first = GPOINTER_TO_UINT(
        g_hash_table_lookup(plan_order, result_scenario(*(Report *const *)left)->id));
    guint second = GPOINTER_TO_UINT(
        g_hash_table_lookup(plan_order, result_scenario(*(Report *const *)right)->id));

    return (first > second) - (first < second);
}

/* Collects the journals' results and sorts them in the plan's order, so that merged shards give the
 * same report as a campaign without shards. */
static void add_journals(const struct inputs *inputs)
{
    g_autoptr(GHashTable) plan_order = g_hash_table_new(NULL, NULL);

    EACH (const Journal *, journal, inputs->journals) {
        add_journal(inputs, journal);
        EACH (const Scenario *, planned, journal->plan)
            g_hash_table_insert(plan_order, (char *)planned->id, GUINT_TO_POINTER(index_planned));
    }
    g_ptr_array_sort_with_data(inputs->results, by_plan, plan_order);
}

/* Whether the campaign had faults but none of them fired, which must not pass as clean. It is
 * checked only when all shards are present, since a single shard may well reach none. */
static bool no_fault_fired(const struct inputs *inputs, const Report *report)
{
    const Journal *first = inputs->journals->len ? g_ptr_array_index(inputs->journals, 0) : NULL;
    bool has_fault = false;

    EACH (const Scenario *, scenario, report->scenarios) {
        if (scenario->fault_free_run && scenario->outcome != OUTCOME_NOT_REACHED)
            return false;
        has_fault |= scenario->fault_free_run != NULL;
    }
    return has_fault && report->findings->len == 0 && first &&
           inputs->journals->len >= first->shard_count;
}

/* Whether the journals are to be read as the shards of one campaign. */
static bool are_shards(const GPtrArray *journals)
{
    EACH (const Journal *, journal, journals) {
        if (journal->shard_count > 1)
            return true;
    }
    return journals->len == 1;
}

static void apply_replay(Finding *finding, const Finding *replayed)
{
    if (!replayed)
        return;
    finding->history_note = replayed->history_note;
    entity_append_all(finding->history, replayed->history);
    if (finding->blames->len > 0 && replayed->blames->len > 0)
        finding_revise_blame(finding, g_ptr_array_index(replayed->blames, 0));
}

static Report *merge(const struct inputs *inputs)
{
    Report *report = report_merge(inputs->results);

    g_ptr_array_extend(report->problems, inputs->problems, NULL, NULL);
    if (no_fault_fired(inputs, report))
        g_ptr_array_add(report->problems,
                        (char *)text_of("No fault fired, so no error path was run."));
    EACH (const Journal *, journal, inputs->journals) {
        if (index_journal == 0 || !are_shards(inputs->journals))
            report_add_plan(report, journal,
                            are_shards(inputs->journals) ? ""
                                                         : text_printf("%s/", journal->folder));
    }
    report_add_changed_lines(report, inputs->journals);
    report_split_causes(report);
    EACH (Finding *, finding, report->findings) {
        EACH (const Journal *, journal, inputs->journals) {
            if (!finding->history_note)
                apply_replay(finding,
                             g_hash_table_lookup(journal->histories, history_key(finding)));
        }
    }
    report_rejoin_causes(report);
    findings_assign_defects(report->findings);
    return report;
}

Report *report_of_journal(const Journal *journal)
{
    __attribute__((cleanup(inputs_clear))) struct inputs inputs = inputs_new(NULL);

    g_ptr_array_add(inputs.journals, (Journal *)journal);
    add_journals(&inputs);
    return merge(&inputs);
}

static bool check_shards(const struct inputs *inputs, GError **error)
{
    const Journal *first = g_ptr_array_index(inputs->journals, 0);
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) missing = g_array_new(false, false, sizeof(gint64));

    EACH (const Journal *, journal, inputs->journals) {
        const char *twin = g_hash_table_lookup(folders, GUINT_TO_POINTER(journal->shard));
        if (journal->campaign != first->campaign || journal->shard_count != first->shard_count)
            return refuse_input(error,
                                "%s and %s are from different campaigns, and shards can be merged "
                                "only with their own",
                                first->folder, journal->folder);
        if (twin)
            return refuse_input(error, "%s and %s have the same scenarios; give one of them", twin,
                                journal->folder);
        g_hash_table_insert(folders, GUINT_TO_POINTER(journal->shard), (char *)journal->folder);
    }
    for (gint64 shard = 1; shard <= first->shard_count; shard++) {
        if (!g_hash_table_contains(folders, GUINT_TO_POINTER(shard)))
            g_array_append_val(missing, shard);
    }
    if (missing->len > 0)
        g_ptr_array_add(inputs->problems,
                        (char *)text_printf("Missing: shard %s of %u.", rank_ranges(missing, ", "),
                                            first->shard_count));
    return true;
}

static bool is_single_run(const Journal *journal)
{
    return journal->plan->len == 1 && ((Scenario *)journal->plan->pdata[0])->id == intern(RUN_ID);
}

/* The same program may well be run twice, but a campaign or a folder would only count twice. */
static bool check_separate(const GPtrArray *journals, GError **error)
{
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);

    EACH (const Journal *, journal, journals) {
        g_autofree char *path = realpath(journal->folder, NULL);
        const char *key = is_single_run(journal) ? intern(path) : journal->campaign;
        const char *twin = g_hash_table_lookup(folders, key);
        if (twin)
            return refuse_input(error, "%s and %s have the same scenarios; give one of them", twin,
                                journal->folder);
        g_hash_table_insert(folders, (char *)key, (char *)journal->folder);
    }
    return true;
}

/* Every run calls its scenario "run", so among others it goes by its name or its command. */
static void label_run(const Report *result, const char *label)
{
    Scenario *scenario = result_scenario(result);

    if (scenario->id == intern(RUN_ID)) {
        scenario->id = label;
        scenario->part_of = intern(RUN_ID);
    } else if (scenario->part_of == intern(RUN_ID)) {
        scenario->part_of = label;
    }
    EACH (const Report *, part, result->parts)
        label_run(part, label);
}

static void label_campaign(const Report *result, const char *label)
{
    Scenario *scenario = result_scenario(result);

    scenario->id = text_printf("%s/%s", label, scenario->id);
    if (scenario->fault_free_run)
        scenario->fault_free_run = text_printf("%s/%s", label, scenario->fault_free_run);
}

static void add_separate(const struct inputs *inputs, Journal *journal)
{
    __attribute__((cleanup(inputs_clear))) struct inputs own = inputs_new(NULL);
    g_autofree char *folder = g_canonicalize_filename(journal->folder, NULL);

    g_ptr_array_add(own.journals, journal);
    add_journals(&own);
    EACH (const Report *, result, own.results) {
        const char *label = scenario_label(result_scenario(result));
        if (!is_single_run(journal))
            label_campaign(result, text_of(journal->folder));
        else
            label_run(result, label == intern(RUN_ID) ? text_of(base_name(folder)) : label);
    }
    entity_append_all(inputs->results, own.results);
    g_ptr_array_extend(inputs->problems, own.problems, NULL, NULL);
}

/* One run's suppressions must not hide another's findings. */
static bool have_same_filters(const GPtrArray *journals)
{
    EACH (const Journal *, journal, journals) {
        if (journal->filters_hash != ((const Journal *)journals->pdata[0])->filters_hash)
            return false;
    }
    return true;
}

static void add_job(const struct inputs *inputs, GPtrArray *paths)
{
    g_autoptr(Scenario) planned = entity_new(&scenario_schema);

    planned->id = text_of(RUN_ID);
    for (guint number = 2; !g_hash_table_add(inputs->scenario_ids, (char *)planned->id); number++)
        planned->id = text_printf("run %u", number);
    planned->must_fire = true;
    Report *result =
        judge_scenario(planned, &(struct evidence){.ledger_paths = paths, .splits_scopes = true});
    g_autoptr(Sources) files = sources_new(NULL);
    sources_add_line_texts(files, result);
    g_ptr_array_add(inputs->results, result);
    g_ptr_array_set_size(paths, 0);
}

/* Makes a scenario of each job that the user ran with the shim preloaded by hand. Ledgers are
 * grouped by their job id, whichever folder they are in. */
static void add_ledgers(const struct inputs *inputs, GPtrArray *paths)
{
    g_autoptr(GPtrArray) of_job = g_ptr_array_new();
    guint64 job = 0;

    ledger_paths_sort(paths);
    EACH (char *, path, paths) {
        struct ledger_header header;
        ledger_peek(path, &header);
        if (job && header.job != job)
            add_job(inputs, of_job);
        /* Ledgers without a job id have 0 and sort first, so they join the first job. */
        job = header.job;
        g_ptr_array_add(of_job, path);
    }
    if (of_job->len > 0)
        add_job(inputs, of_job);
}

static bool gather_folder(const struct inputs *inputs, const char *folder, GPtrArray *ledgers,
                          GError **error)
{
    g_autofree char *journal_path = g_build_filename(folder, JOURNAL_NAME, NULL);
    guint known_ledgers = ledgers->len;

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return refuse_input(error, "%s: no such folder", folder);
    g_ptr_array_extend_and_steal(ledgers, ledger_paths_in(folder));
    if (g_file_test(journal_path, G_FILE_TEST_EXISTS)) {
        Journal *journal = journal_read(folder, error);
        if (journal)
            g_ptr_array_add(inputs->journals, journal);
        return journal != NULL;
    }
    if (ledgers->len == known_ledgers)
        g_ptr_array_add(inputs->problems,
                        (char *)text_printf("%s has no ledgers and no campaign results: the job "
                                            "did not start, or the shim was not loaded.",
                                            folder));
    return true;
}

/* Returns the report file that the path stands for, or NULL if the folder has a journal or ledgers,
 * or no report. A folder with only its report.json, as CI keeps it, stands for that file. */
static char *report_file_at(const char *path)
{
    g_autofree char *journal = g_build_filename(path, JOURNAL_NAME, NULL);
    g_autofree char *inside = g_build_filename(path, "report.json", NULL);

    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    if (g_file_test(journal, G_FILE_TEST_EXISTS) || !g_file_test(inside, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(GPtrArray) ledgers = ledger_paths_in(path);
    return ledgers->len ? NULL : g_steal_pointer(&inside);
}

Report *report_of_paths(const char *const *paths, ReportFilters *stored_filters, GError **error)
{
    __attribute__((cleanup(inputs_clear))) struct inputs inputs =
        inputs_new((GDestroyNotify)journal_free);
    g_autoptr(GPtrArray) ledgers = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *report_file = paths[1] ? NULL : report_file_at(paths[0]);

    if (report_file)
        return report_file_load(report_file, error);
    for (bool is_among_others = paths[1]; *paths; paths++) {
        if (is_among_others && is_of_removed_test(*paths))
            g_printerr("commfault: %s is left out, because CTest no longer has that test\n",
                       text_of(*paths));
        else if (!gather_folder(&inputs, *paths, ledgers, error))
            return NULL;
    }
    bool is_one_campaign = are_shards(inputs.journals);
    if (is_one_campaign ? !check_shards(&inputs, error) : !check_separate(inputs.journals, error))
        return NULL;
    bool takes_filters = is_one_campaign || have_same_filters(inputs.journals);
    if (inputs.journals->len > 0 && takes_filters)
        report_filters_complete(stored_filters,
                                &((Journal *)g_ptr_array_index(inputs.journals, 0))->filters);
    if (is_one_campaign)
        add_journals(&inputs);
    for (guint index = 0; !is_one_campaign && index < inputs.journals->len; index++)
        add_separate(&inputs, inputs.journals->pdata[index]);
    add_ledgers(&inputs, ledgers);
    Report *report = merge(&inputs);
    if (!takes_filters)
        texts_add_once(report->limits,
                       text_of("The runs had different suppressions, baselines or owners, so only "
                               "those given to this command apply."));
    return report;
}
