#include "src/engine/plan/first_runs.h"

#include "common/workload.h"
#include "inject/calls.h"
#include "inject/variables.h"
#include "src/engine/base/installation.h"
#include "src/engine/plan/call_choice.h"

enum {
    AUDIT_RANKS = 4,
    AUDIT_TIMEOUT = 120
};

/* Has the run record the points that it reaches. `calls` are the globs for the calls to fail, or
 * NULL. */
static void trace_points(const Campaign *campaign, Task *task, const char *calls)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    bool takes_some_allocations =
        task_takes_own_allocations(campaign, task) || (task->audit_case && campaign->diff);

    for (enum site site = 0; site < SITE_COUNT; site++) {
        if (campaign_takes_site(campaign, site) || (site == SITE_ALLOC && takes_some_allocations))
            g_ptr_array_add(sites, (char *)site_specs[site].name);
    }
    g_auto(GStrv) globs = g_strsplit(calls ? calls : "", ",", -1);
    for (char **glob = globs; *glob; glob++) {
        const struct call_spec *spec = start_or_end_call_named(g_strstrip(*glob));
        texts_add_once(sites, spec ? text_of(spec->name) : NULL);
    }
    if (campaign->mode != MODE_RULES)
        task_set(task, VARIABLE_TRACE, texts_joined(sites, ","));
}

static Task *add_first_run(const Campaign *campaign, GPtrArray *tasks, const char *name,
                           GPtrArray *command, guint rank_count)
{
    Task *task = task_new(campaign, id_with_ranks(campaign, name, rank_count), command, NULL);

    task->rank_count = rank_count;
    g_ptr_array_add(tasks, task);
    return task;
}

static void add_audit_case(const Campaign *campaign, GPtrArray *tasks, const struct open_mpi *mpi,
                           const struct workload_case *one, guint rank_count)
{
    const char *mark = strchrnul(one->name, WORKLOAD_VARIANT_MARK);
    const char *call = text_printf("%.*s", (int)(mark - one->name), one->name);

    if (!calls_include(campaign->calls, call, one->name))
        return;
    if (one->flags & WORKLOAD_ON_REQUEST &&
        !(campaign->calls && strcasestr(campaign->calls, one->name)))
        return;
    g_autoptr(GPtrArray) command =
        workload_command(mpi, rank_count, one->flags & WORKLOAD_FAULT_TOLERANT);
    g_ptr_array_add(command, (char *)one->name);
    Task *task = add_first_run(campaign, tasks, one->name, command, rank_count);
    task->scenario->call = call;
    task->scenario->variant = *mark ? text_of(mark + 1) : NULL;
    task->scenario->revision = one->revision;
    task->scenario->is_fault_tolerant = one->flags & WORKLOAD_FAULT_TOLERANT;
    task->scenario->provokes_error = one->flags & WORKLOAD_PROVOKES_ERROR;
    task->scenario->starts_mpi = one->flags & WORKLOAD_STARTS_MPI;
    task->timeout = campaign->timeout > 0 ? campaign->timeout : AUDIT_TIMEOUT;
    task->audit_case = one->name;
    task->case_flags = one->flags;
    trace_points(campaign, task, call);
    if (one->set_up == WORKLOAD_NEEDS_LAUNCHER)
        task_refuse_fork(campaign, task, NEEDS_LAUNCHER);
    else
        task_allow_fork(campaign, task, text_printf("%u %d", rank_count, one->set_up));
}

static bool add_audit_cases(const Campaign *campaign, GPtrArray *tasks, guint rank_count,
                            GError **error)
{
    struct open_mpi mpi;
    g_autoptr(GPtrArray) cases = open_mpi_find(&mpi, campaign->mpirun, error)
                                     ? workload_cases(&mpi, rank_count, error)
                                     : NULL;

    if (!cases)
        return false;
    EACH (const struct workload_case *, one, cases)
        add_audit_case(campaign, tasks, &mpi, one, rank_count);
    return tasks->len > 0 ||
           refuse_input(error, "--calls '%s' matches none of the audit's calls", campaign->calls);
}

static void add_program(const Campaign *campaign, GPtrArray *tasks, guint rank_count)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();

    EACH (const char *, word, campaign->command) {
        g_autoptr(GString) filled = g_string_new(word);
        if (rank_count)
            replace_text(filled, RANK_COUNT_MARK, text_printf("%u", rank_count), 0);
        g_ptr_array_add(command, (char *)intern(filled->str));
    }
    trace_points(campaign, add_first_run(campaign, tasks, "no fault", command, rank_count),
                 campaign->calls);
}

static bool add_single_run(const Campaign *campaign, GPtrArray *tasks, GError **error)
{
    g_autoptr(GPtrArray) checked = g_ptr_array_new();
    const char *rule = campaign->rules->len ? texts_joined(campaign->rules, ";") : NULL;
    Task *task = task_new(campaign, RUN_ID, campaign->command, rule);

    task->scenario->must_fire = true;
    g_ptr_array_add(tasks, task);
    return !rule || add_rule(checked, rule, error);
}

GPtrArray *plan_first_runs(const Campaign *campaign, GError **error)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);

    if (campaign->mode == MODE_RUN)
        return add_single_run(campaign, tasks, error) ? g_steal_pointer(&tasks) : NULL;
    for (guint index = 0; index < MAX(campaign->rank_counts->len, 1); index++) {
        guint rank_count =
            campaign->rank_counts->len ? g_array_index(campaign->rank_counts, guint, index) : 0;
        if (campaign->mode != MODE_AUDIT)
            add_program(campaign, tasks, rank_count);
        else if (!add_audit_cases(campaign, tasks, rank_count ? rank_count : AUDIT_RANKS, error))
            return NULL;
    }
    return g_steal_pointer(&tasks);
}
