#include "src/engine/base/task.h"

#include "common/workload.h"
#include "inject/calls.h"
#include "inject/revision.h"
#include "inject/rule.h"
#include "src/engine/base/installation.h"

#define REPLAY_OUTPUT " -o commfault-replay --"

const char *shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    bool is_printable = g_utf8_validate(word, -1, NULL);

    if (*word && strspn(word, plain) == strlen(word))
        return text_of(word);
    for (const char *at = word; is_printable && *at; at = g_utf8_next_char(at))
        is_printable = g_unichar_isprint(g_utf8_get_char(at));
    if (is_printable) {
        g_autofree char *quoted = g_shell_quote(word);
        return text_of(quoted);
    }
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = word; *at; at++)
        g_string_append_printf(escaped, strchr(plain, *at) ? "%c" : "\\x%02x", (guchar)*at);
    return text_printf("$'%s'", escaped->str);
}

const char *replay_command(const Campaign *campaign, const GPtrArray *command, const char *rule,
                           double timeout)
{
    g_autoptr(GString) replay = g_string_new(campaign->environment->len ? "env " : "");

    EACH (const char *, assignment, campaign->environment)
        g_string_append_printf(replay, "%s ", shell_word(assignment));
    g_string_append(replay, "commfault run");
    if (rule)
        g_string_append_printf(replay, " --inject %s", shell_word(rule));
    if (campaign->uses_valgrind)
        g_string_append(replay, " --valgrind");
    if (timeout > 0)
        g_string_append_printf(replay, " --timeout %g", timeout);
    g_string_append(replay, REPLAY_OUTPUT);
    EACH (const char *, word, command)
        g_string_append_printf(replay, " %s", shell_word(word));
    return text_of(replay->str);
}

static int revision_of(const struct rule *rule)
{
    return MAX(site_specs[rule->site].revision,
               start_or_end_call_named(rule->call) ? 2 : FIRST_REVISION);
}

static void name_by_rule(Scenario *scenario)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);

    if (scenario->rule && rules_parse(set, scenario->rule) && set->count > 0) {
        scenario->site = text_of(site_specs[set->rules[0].site].name);
        scenario->call = *set->rules[0].call ? text_of(set->rules[0].call) : NULL;
        for (const struct rule *rule = set->rules; rule < set->rules + set->count; rule++)
            scenario->revision = MAX(scenario->revision, revision_of(rule));
    }
}

Task *task_new(const Campaign *campaign, const char *id, GPtrArray *command, const char *rule)
{
    Task *task = g_new0(Task, 1);

    task->scenario = entity_new(&scenario_schema);
    task->scenario->id = text_of(id);
    task->scenario->rule = text_of(rule);
    name_by_rule(task->scenario);
    task->scenario->replay = replay_command(campaign, command, rule, campaign->timeout);
    task->command = g_ptr_array_ref(command);
    task->settings = g_ptr_array_new();
    task->timeout = campaign->timeout;
    return task;
}

const char *task_replay_with_timeout(const Campaign *campaign, const Task *task)
{
    return replay_command(campaign, task->command, task->scenario->rule, task->timeout);
}

void task_replay_with_history(const Task *task)
{
    g_autoptr(GString) replay = g_string_new(task->scenario->replay);

    replace_text(replay, REPLAY_OUTPUT, " --history" REPLAY_OUTPUT, 1);
    task->scenario->replay = text_of(replay->str);
}

void task_free(void *data)
{
    Task *task = data;

    entity_unref(task->scenario);
    if (task->command)
        g_ptr_array_unref(task->command);
    g_ptr_array_unref(task->settings);
    g_clear_pointer(&task->control_paths, g_ptr_array_unref);
    entity_unref((Frame *)task->caller);
    g_free(task);
}

/* Only the launcher can tell the survivors of a death, and a fork comes too late for MPI's start.
 */
static bool rules_need_launcher(const char *text)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);

    for (unsigned index = text && rules_parse(set, text) ? set->count : 0; index-- > 0;) {
        if (set->rules[index].site == SITE_KILL || start_or_end_call_named(set->rules[index].call))
            return true;
    }
    return false;
}

void task_allow_fork(const Campaign *campaign, Task *task, const char *group)
{
    if (campaign->uses_valgrind)
        task_refuse_fork(campaign, task, "the ranks run under Valgrind");
    else if (rules_need_launcher(task->scenario->rule))
        task_refuse_fork(campaign, task, NEEDS_LAUNCHER);
    else if (campaign_forks(campaign))
        task->fork_group = group;
}

void task_refuse_fork(const Campaign *campaign, Task *task, const char *reason)
{
    if (campaign_forks(campaign))
        task->scenario->not_forked = text_of(reason);
}

bool task_skips_known_places(const Campaign *campaign, const Task *task, enum site site)
{
    if (!task->audit_case || task->scenario->site || campaign->tries_repeats ||
        !campaign_takes_site(campaign, site))
        return false;
    return site == SITE_ALLOC ? campaign->wants_distinct_points : site_has(site, SHARED_BY_CALLS);
}

bool task_takes_own_allocations(const Campaign *campaign, const Task *task)
{
    const struct call_spec *spec =
        task->audit_case ? start_or_end_call_named(task->scenario->call) : NULL;

    return task->audit_case && !campaign->sites && !(spec && spec->traits & STARTS_MPI) &&
           !(task->case_flags & WORKLOAD_GETS_NO_FAULTS);
}

void task_leave_untried(Task *task, const char *reason)
{
    task->scenario->note = text_of(reason);
    task->scenario->not_forked = NULL;
    g_clear_pointer(&task->command, g_ptr_array_unref);
}

bool task_runs_workload(const Task *task)
{
    static const char *workload; /* asked for every scenario, and finding it takes system calls */

    if (!workload)
        workload = installed_file("workload");
    return g_ptr_array_find(task->command, workload, NULL);
}

void task_set(Task *task, enum variable variable, const char *value)
{
    g_autofree char *assignment = g_strconcat(variable_name(variable), "=", value, NULL);

    g_ptr_array_add(task->settings, (char *)intern(assignment));
}

bool task_follow_failed_call(Task *task)
{
    const char *extent = variable_value(VARIABLE_STEP);

    if (g_strcmp0(task->scenario->site, site_specs[SITE_MPI_CALL].name) != 0 ||
        task_runs_workload(task) || (extent && g_ascii_strcasecmp(extent, "program") != 0))
        return false;
    task_set(task, VARIABLE_STEP, "program");
    return true;
}

const char *id_with_ranks(const Campaign *campaign, const char *id, guint rank_count)
{
    return campaign->rank_counts->len > 1 ? text_printf("%s/np=%u", id, rank_count) : text_of(id);
}
