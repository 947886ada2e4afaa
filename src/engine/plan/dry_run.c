#include "src/engine/plan/dry_run.h"

#include "reports/model/frames.h"
#include "reports/render/terminal.h"

static const char *heading_of(const Task *task)
{
    const char *call = task->scenario->call ?: "any call";

    return task->caller && task->caller->module && !task->audit_case
               ? text_printf("%s, called by %s", call, base_name(task->caller->module))
               : text_of(call);
}

static int by_heading(const void *left, const void *right)
{
    return strcmp(heading_of(*(Task *const *)left), heading_of(*(Task *const *)right));
}

static void append_points(GString *out, GPtrArray *faults)
{
    g_ptr_array_sort(faults, by_heading);
    for (guint first = 0, end = 0; first < faults->len; first = end) {
        while (end < faults->len && by_heading(&faults->pdata[first], &faults->pdata[end]) == 0)
            end++;
        write_line(
            out, 0,
            text_printf("%s: %s", heading_of(faults->pdata[first]), counted(end - first, "point")));
        for (guint index = first; index < end; index++) {
            const Task *task = faults->pdata[index];
            write_line(out, 4,
                       task->caller && !task->audit_case
                           ? text_printf("%s  %s", task->scenario->id, frame_place(task->caller))
                           : task->scenario->id);
        }
    }
}

void print_plan(const Campaign *campaign, const Journal *journal, const GPtrArray *plan,
                guint side_by_side)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) faults = g_ptr_array_new();
    g_autoptr(GPtrArray) limits = g_ptr_array_new();
    guint64 milliseconds = 0;

    EACH (Task *, task, plan) {
        const Scenario *scenario = task->scenario;
        EACH (const char *, limit, scenario->plan_limits)
            texts_add_once(limits, limit);
        if (!task->command || !scenario->fault_free_run ||
            !scenario_is_in_shard(scenario, campaign->shard, campaign->shard_count))
            continue;
        g_ptr_array_add(faults, task);
        milliseconds +=
            GPOINTER_TO_UINT(g_hash_table_lookup(journal->durations, scenario->fault_free_run));
    }
    append_points(out, faults);
    EACH (const char *, limit, limits)
        write_line(out, 0, limit);
    guint seconds = (guint)((milliseconds / side_by_side + 999) / 1000);
    g_string_append_printf(out,
                           "%s. Estimated time: %u min %u s, if each takes as long as the run "
                           "without a fault.\n",
                           counted(faults->len, "fault point"), seconds / 60, seconds % 60);
    fputs(out->str, stdout);
}
