#include "src/engine/controls.h"

#include "src/engine/launch/launch.h"
#include "src/judge/verdict.h"

struct controls {
    GHashTable *originals; /* by the task of their control */
    Progress *progress;
};

static bool take_control(const struct launch_end *end, void *data)
{
    const struct controls *controls = data;
    Task *original = g_hash_table_lookup(controls->originals, end->task);
    g_autoptr(Report) result = result_without_run(end->task->scenario, OUTCOME_CLEAN, NULL);

    original->control_paths = g_ptr_array_ref((GPtrArray *)end->ledger_paths);
    progress_advance(controls->progress, result);
    return true;
}

bool run_controls(const Campaign *campaign, const GPtrArray *tasks, Progress *progress)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);

    EACH (Task *, task, tasks) {
        Task *control = task_new(campaign, text_printf("control of %s", task->scenario->id),
                                 task->command, task->scenario->rule);
        task_set(control, VARIABLE_STEP, "control");
        control->is_replay = true;
        control->rank_count = task->rank_count;
        control->timeout = task->timeout;
        g_ptr_array_add(runs, control);
        g_hash_table_insert(originals, control, task);
    }
    progress_begin(progress, "Controls", runs->len, runs->len);
    bool is_finished =
        launch_all(campaign, runs, take_control, &(struct controls){originals, progress});
    progress_end(progress);
    return is_finished;
}
