#include "src/engine/fork/fork_pool.h"

#include "common/ledger_format.h"
#include "src/engine/fork/fork_server.h"
#include "src/engine/fork/forked_scenario.h"
#include "src/engine/store/output_folder.h"

struct forking {
    const Campaign *campaign;
    result_callback *done;
    void *context;
    bool has_failed;
    GHashTable *servers;   /* by their tasks */
    GHashTable *positions; /* of the tasks in the plan, from 1 */
    /* For each cause_of a finding, the lowest position of a task that has explained it in full. */
    GHashTable *explained;
};

/* Faults are planned from the ledgers of the runs without a fault, also after --resume. */
static bool keep_ledgers(const Campaign *campaign, const struct launch_end *end)
{
    g_autofree char *folder = launch_folder(campaign->output, end->task->scenario->id);
    bool is_kept = launch_folder_prepare(folder, NULL);

    EACH (const char *, path, end->ledger_paths) {
        g_autofree char *copy = g_strdup_printf("%s/%u" LEDGER_SUFFIX, folder, index_path);
        g_autofree char *bytes = NULL;
        gsize size;
        is_kept = is_kept && g_file_get_contents(path, &bytes, &size, NULL) &&
                  g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                           0666, NULL);
    }
    return is_kept;
}

static char *cause_of(const Finding *finding)
{
    const Blame *blame = finding_blame(finding);

    return (char *)text_printf("%s %s", finding->dedup_key, blame ? blame->key : "");
}

/* A report explains each cause by its first scenario, so a brief result will do for later ones. The
 * cause of a wrong release cannot be told from a brief result. */
static bool adds_nothing_to_explain(const struct forking *forking, const Report *result,
                                    const void *position)
{
    EACH (const Finding *, finding, result->findings) {
        const void *first = g_hash_table_lookup(forking->explained, cause_of(finding));
        if (!first || GPOINTER_TO_UINT(first) > GPOINTER_TO_UINT(position) ||
            finding->kind == KIND_USE_AFTER_FREE || finding->kind == KIND_OVER_RELEASE)
            return false;
    }
    return true;
}

static void note_explained(const struct forking *forking, const Report *result, void *position)
{
    EACH (const Finding *, finding, result->findings) {
        const void *first = g_hash_table_lookup(forking->explained, cause_of(finding));
        if (!first || GPOINTER_TO_UINT(first) > GPOINTER_TO_UINT(position))
            g_hash_table_insert(forking->explained, cause_of(finding), position);
    }
}

static void judge_forked(struct fork_queue *queue, const struct launch_end *end)
{
    struct forking *forking = queue->context;
    Task *task = end->task;
    void *position = g_hash_table_lookup(forking->positions, task);
    g_autoptr(Report) result = launch_judge(forking->campaign, end);
    Scenario *scenario = result_scenario(result);
    bool went_another_way = scenario->outcome == OUTCOME_NOT_REACHED && !task->audit_case;

    /* Either may come from forking, and only a launch has output to explain an error with. */
    if (scenario->outcome == OUTCOME_ERROR || went_another_way ||
        (!scenario->fault_free_run && !keep_ledgers(forking->campaign, end))) {
        task->scenario->not_forked = text_of(FAILED_TO_FORK);
    } else if (task->is_brief && !adds_nothing_to_explain(forking, result, position)) {
        task->is_brief = false;
        g_queue_push_head(&queue->tasks, task);
    } else {
        note_explained(forking, result, position);
        scenario->is_forked = true;
        forking->has_failed |= !forking->done(end, result, forking->context);
    }
    if (forking->has_failed)
        g_queue_clear(&queue->tasks);
}

static bool end_server(const struct launch_end *end, void *data)
{
    const struct forking *forking = data;

    launch_folder_remove(end->folder);
    g_hash_table_remove(forking->servers, end->task);
    return !forking->has_failed;
}

static void queue_free(void *queue)
{
    g_queue_clear(&((struct fork_queue *)queue)->tasks);
    g_free(queue);
}

static GPtrArray *queue_by_group(const GPtrArray *tasks, struct forking *forking)
{
    GPtrArray *queues = g_ptr_array_new_with_free_func(queue_free);
    g_autoptr(GHashTable) by_group = g_hash_table_new(NULL, NULL);

    EACH (Task *, task, tasks) {
        if (!task->fork_group)
            continue;
        struct fork_queue *queue = g_hash_table_lookup(by_group, task->fork_group);
        if (!queue) {
            queue = g_new(struct fork_queue, 1);
            *queue = (struct fork_queue){G_QUEUE_INIT, judge_forked, forking};
            g_hash_table_insert(by_group, (char *)task->fork_group, queue);
            g_ptr_array_add(queues, queue);
        }
        g_queue_push_tail(&queue->tasks, task);
        g_hash_table_insert(forking->positions, task, GUINT_TO_POINTER(index_task + 1));
    }
    return queues;
}

bool run_forked(const Campaign *campaign, const GPtrArray *tasks, result_callback *done,
                void *context)
{
    enum {
        SCENARIOS_WORTH_A_LAUNCH = 80
    };
    g_autoptr(GHashTable) servers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fork_server_free);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    struct forking forking = {campaign, done, context, false, servers, positions, explained};
    g_autoptr(GPtrArray) queues = queue_by_group(tasks, &forking);
    g_autoptr(GPtrArray) launches = g_ptr_array_new();

    EACH (struct fork_queue *, queue, queues) {
        guint count = MIN(1 + queue->tasks.length / SCENARIOS_WORTH_A_LAUNCH,
                          launches_at_once(campaign, g_queue_peek_head(&queue->tasks)));
        while (count-- > 0) {
            ForkServer *server =
                fork_server_new(campaign, text_printf("fork server %u", launches->len + 1), queue);
            g_hash_table_insert(servers, fork_server_task(server), server);
            g_ptr_array_add(launches, fork_server_task(server));
        }
    }
    bool is_finished = launch_all(campaign, launches, end_server, &forking);
    g_hash_table_remove_all(servers);
    EACH (const Task *, task, tasks) {
        if (task->fork_group && !task->scenario->not_forked)
            task->scenario->not_forked = text_of("the job could not be kept as a fork server");
    }
    return is_finished;
}
