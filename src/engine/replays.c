#include "src/engine/replays.h"

#include "inject/variables.h"
#include "inject/watchpoint.h"
#include "src/engine/launch/launch.h"
#include "src/engine/store/results.h"
#include "src/judge/evidence/history.h"

struct replaying {
    const Campaign *campaign;
    Journal *journal;
    GHashTable *findings; /* maps each replay's task to the list of findings that it watches */
    Progress *progress;
    Sources *sources;
};

static void read_history(Finding *finding, const Finding *again, const GPtrArray *paths)
{
    finding->subject_serial = again->subject_serial;
    EACH (const char *, path, paths) {
        struct ledger_header header;
        if (finding->history->len > 0 || !ledger_peek(path, &header) ||
            header.rank != finding->subject_rank)
            continue;
        g_autoptr(Ledger) ledger = ledger_load(path, NULL);
        if (ledger)
            history_read(finding, ledger);
    }
}

static bool wants_history(const Campaign *campaign, const Finding *finding)
{
    return campaign->wants_history && !why_no_history(finding) && !finding->history_note;
}

/* The job of `run` may be long or have effects, so it is repeated only on request. */
static bool wants_blame(const Campaign *campaign, const Finding *finding)
{
    const Blame *blame = finding_blame(finding);

    return (campaign->mode != MODE_RUN || campaign->wants_history) && blame &&
           blame->needs_replay && !finding->caused_by;
}

static void revise_blame(Finding *finding, const Finding *again)
{
    const Blame *seen = again && !again->caused_by ? finding_blame(again) : NULL;
    Blame *blame = entity_copy(seen ? seen : finding_blame(finding));

    if (!seen)
        blame->note = text_of("More is not known: the replay did not go the same way.");
    finding_revise_blame(finding, blame);
    entity_unref(blame);
}

static bool take_replay(const struct launch_end *end, void *data)
{
    struct replaying *replaying = data;
    g_autoptr(Report) result = launch_judge(replaying->campaign, end);
    g_autoptr(GHashTable) seen_again = findings_by_id(result->findings);
    const GPtrArray *findings = g_hash_table_lookup(replaying->findings, end->task);

    sources_add_line_texts(replaying->sources, result);
    EACH (Finding *, finding, findings) {
        const Finding *again = g_hash_table_lookup(seen_again, finding->dedup_key);
        bool was_watched = again && again->subject_ordinal == finding->subject_ordinal &&
                           again->subject_rank == finding->subject_rank;
        if (wants_history(replaying->campaign, finding)) {
            finding->history_note = text_of("the replay did not go the same way, so there is none");
            if (was_watched)
                read_history(finding, again, end->ledger_paths);
        }
        if (wants_blame(replaying->campaign, finding))
            revise_blame(finding,
                         was_watched || finding->owner == OWNER_APPLICATION ? again : NULL);
        progress_note_blame(replaying->progress, finding);
        journal_add_history(replaying->journal, finding);
    }
    progress_advance(replaying->progress, result);
    return !replaying->journal->write_error;
}

/* An object of another class has no ordinal, so a replay has to watch its whole class. */
static bool needs_watch_on_class(const Finding *finding)
{
    return finding->owner == OWNER_MPI && finding->kind == KIND_LEAK &&
           !class_is_counted(class_from_name(finding->class));
}

static Task *new_replay(const Campaign *campaign, const Task *original, const GPtrArray *findings)
{
    const Finding *first = g_ptr_array_index(findings, 0);
    Task *task = task_new(campaign, text_printf("replay of %s", first->id), original->command,
                          original->scenario->rule);
    g_autoptr(GPtrArray) watches = g_ptr_array_new();
    bool enters_program = false;

    EACH (const Finding *, finding, findings) {
        /* Several findings may concern one object, whose changes must be recorded only once. */
        if (!why_no_history(finding))
            texts_add_once(watches,
                           text_printf("%d:%" G_GINT64_FORMAT, class_from_name(finding->class),
                                       finding->subject_ordinal));
        enters_program |= finding->owner == OWNER_APPLICATION;
    }
    if (needs_watch_on_class(first))
        task_set(task, VARIABLE_WATCH, first->class);
    else if (watches->len > 0)
        task_set(task, VARIABLE_WATCH, texts_joined(watches, ","));
    /* A value that the user has set, such as "off", stays. */
    if (enters_program && !variable_value(VARIABLE_STEP))
        task_set(task, VARIABLE_STEP, "program");
    task->scenario->fault_free_run = original->scenario->fault_free_run;
    task->is_replay = true;
    task->rank_count = original->rank_count;
    task->timeout = original->timeout;
    return task;
}

/* Groups the findings that can share a replay: those of the same scenario, up to the number of
 * hardware watchpoints. */
static GPtrArray *group_findings(const Campaign *campaign, const Report *report)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) open_groups = g_hash_table_new(NULL, NULL);

    EACH (Finding *, finding, report->findings) {
        if (!wants_history(campaign, finding) && !wants_blame(campaign, finding))
            continue;
        void *scenario = g_ptr_array_index(finding->scenarios, 0);
        GPtrArray *group = g_hash_table_lookup(open_groups, scenario);
        if (needs_watch_on_class(finding)) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
        } else if (!group || group->len == WATCHPOINT_SLOTS) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(open_groups, scenario, group);
        }
        g_ptr_array_add(group, finding);
    }
    return groups;
}

bool replay_findings(const Campaign *campaign, GHashTable *tasks, Journal *journal,
                     Progress *progress, Sources *sources)
{
    g_autoptr(Report) report = report_of_journal(journal);
    g_autoptr(GPtrArray) groups = group_findings(campaign, report);
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GHashTable) findings = g_hash_table_new(NULL, NULL);

    EACH (GPtrArray *, group, groups) {
        const Finding *first = g_ptr_array_index(group, 0);
        const char *scenario =
            campaign->mode == MODE_RUN ? intern(RUN_ID) : first->scenarios->pdata[0];
        Task *replay = new_replay(campaign, g_hash_table_lookup(tasks, scenario), group);
        g_ptr_array_add(replays, replay);
        g_hash_table_insert(findings, replay, group);
    }
    struct replaying replaying = {campaign, journal, findings, progress, sources};
    progress_begin(progress, "Replays", replays->len, replays->len);
    bool is_finished = launch_all(campaign, replays, take_replay, &replaying);
    progress_end(progress);
    return is_finished;
}
