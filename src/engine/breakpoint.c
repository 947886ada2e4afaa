#include "src/engine/breakpoint.h"

#include "src/engine/launch/launch.h"

/* A defect's id stands for its first finding. */
static const Finding *finding_with_id(const Report *report, const char *id)
{
    EACH (const Finding *, finding, report->findings) {
        if (finding->id == id || finding->former_id == id || finding->defect == id)
            return finding;
    }
    return NULL;
}

static GPtrArray *command_for(const Campaign *campaign, const Report *report,
                              const Finding *finding)
{
    EACH (const Scenario *, scenario, report->scenarios) {
        if (scenario->id == finding->scenarios->pdata[0] && scenario->launch->len > 0)
            return scenario->launch;
    }
    return campaign->command;
}

static bool go_on(const struct launch_end *end, void *context)
{
    (void)end;
    (void)context;
    return true;
}

bool replay_to_break(const Campaign *campaign, const Report *report, GError **error)
{
    g_autofree char *id = g_strstrip(g_ascii_strdown(campaign->break_id, -1));
    const Finding *finding = finding_with_id(report, text_of(id));

    if (!finding)
        return refuse_input(error,
                            "--break: this job has no finding %s; give it the flags and the "
                            "command of the finding's replay",
                            id);
    if (finding->ordinals->len == 0)
        return refuse_input(error, "--break: %s is not a leak whose birth is known", id);
    g_autoptr(Task) task =
        task_new(campaign, "break", command_for(campaign, report, finding),
                 campaign->rules->len ? texts_joined(campaign->rules, ";") : NULL);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    task->timeout = 0; /* the user is at the debugger */
    task_set(task, VARIABLE_BREAK,
             text_printf("%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                         finding->subject_rank, finding->birth_site,
                         g_array_index(finding->ordinals, gint64, 0)));
    g_ptr_array_add(tasks, task);
    g_printerr("commfault: replaying the job up to that birth\n");
    launch_all(campaign, tasks, go_on, NULL);
    return true;
}
