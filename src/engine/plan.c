#include "src/engine/plan.h"

#include <glib/gstdio.h>

#include "inject/rule.h"
#include "inject/workload/workload.h"
#include "ledger/format.h"
#include "reports/identity.h"
#include "src/engine/installation.h"
#include "src/engine/output_folder.h"
#include "src/engine/points.h"
#include "src/input/input_file.h"

enum {
    AUDIT_RANKS = 4,
    AUDIT_TIMEOUT = 120
};

static const char *joined(const GPtrArray *texts, const char *separator)
{
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char *, one, texts)
        g_string_append_printf(text, "%s%s", index_one ? separator : "", one);
    return intern(text->str);
}

const char *campaign_identity(const Campaign *campaign)
{
    const GPtrArray *lists[] = {campaign->command, campaign->environment, campaign->rules,
                                campaign->matrix_rules};
    g_autoptr(GString) text = g_string_new(COMMFAULT_VERSION);

    g_string_append_printf(text, " %d %u %d %d %g %s %s", campaign->mode, campaign->sites,
                           campaign->tries_repeats, campaign->uses_valgrind, campaign->timeout,
                           campaign->calls ? campaign->calls : "", campaign->mpirun);
    for (guint index = 0; index < campaign->rank_counts->len; index++)
        g_string_append_printf(text, " %u", g_array_index(campaign->rank_counts, guint, index));
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        g_string_append_printf(text, "\036%s", joined(lists[index], "\037"));
    return short_hash(text->str);
}

const char *programs_identity(const GPtrArray *first_runs)
{
    const Task *task = g_ptr_array_index(first_runs, 0);
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char *, word, task->command) {
        g_autofree char *found = g_find_program_in_path(word);
        const char *path = found ? found : word;
        GStatBuf status;
        if ((found || strstr(word, ".so")) && g_stat(path, &status) == 0)
            g_string_append_printf(text, "%s %ld.%ld\n", path, (long)status.st_mtim.tv_sec,
                                   status.st_mtim.tv_nsec);
    }
    return short_hash(text->str);
}

/* With one rank count, ids leave it out, so that a baseline from another count still matches. */
static const char *id_with_ranks(const Campaign *campaign, const char *id, guint rank_count)
{
    return campaign->rank_counts->len > 1 ? text_printf("%s/np=%u", id, rank_count) : text_of(id);
}

static Task *add_first_run(const Campaign *campaign, GPtrArray *tasks, const char *name,
                           GPtrArray *command, guint rank_count)
{
    Task *task = task_new(campaign, id_with_ranks(campaign, name, rank_count), command, NULL);
    g_autoptr(GPtrArray) sites = g_ptr_array_new();

    for (enum site site = 0; site < SITE_COUNT; site++) {
        if (campaign_takes_site(campaign, site))
            g_ptr_array_add(sites, (char *)site_specs[site].name);
    }
    if (campaign->mode != MODE_RULES)
        task_set(task, "COMMFAULT_TRACE", joined(sites, ","));
    task->rank_count = rank_count;
    g_ptr_array_add(tasks, task);
    return task;
}

static bool add_audit_cases(const Campaign *campaign, GPtrArray *tasks, guint rank_count,
                            GError **error)
{
    struct open_mpi mpi;
    g_auto(GStrv) cases = open_mpi_find(&mpi, campaign->mpirun, error)
                              ? workload_cases(&mpi, rank_count, error)
                              : NULL;

    for (char **name = cases; name && *name; name++) {
        const char *mark = strchrnul(*name, WORKLOAD_VARIANT_MARK);
        const char *call = text_printf("%.*s", (int)(mark - *name), *name);
        if (campaign->calls && !call_is_among(call, campaign->calls) &&
            !call_is_among(*name, campaign->calls))
            continue;
        g_autoptr(GPtrArray) command = workload_command(&mpi, rank_count);
        g_ptr_array_add(command, (char *)text_of(*name));
        Task *task = add_first_run(campaign, tasks, *name, command, rank_count);
        task->scenario->call = call;
        task->scenario->variant = *mark ? text_of(mark + 1) : NULL;
        task->timeout = campaign->timeout > 0 ? campaign->timeout : AUDIT_TIMEOUT;
    }
    return cases &&
           (tasks->len > 0 ||
            refuse_input(error, "--calls '%s' matches none of the audit's calls", campaign->calls));
}

static void add_program(const Campaign *campaign, GPtrArray *tasks, guint rank_count)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();

    EACH (const char *, word, campaign->command) {
        g_autoptr(GString) filled = g_string_new(word);
        if (rank_count)
            g_string_replace(filled, RANK_COUNT_MARK, text_printf("%u", rank_count), 0);
        g_ptr_array_add(command, (char *)intern(filled->str));
    }
    add_first_run(campaign, tasks, "no fault", command, rank_count);
}

static void name_by_rule(Scenario *scenario)
{
    g_autofree struct rule_set *set = g_new(struct rule_set, 1);

    if (scenario->rule && rules_parse(set, scenario->rule) && set->count > 0) {
        scenario->site = text_of(site_specs[set->rules[0].site].name);
        scenario->call = *set->rules[0].call ? text_of(set->rules[0].call) : NULL;
    }
}

static bool add_single_run(const Campaign *campaign, GPtrArray *tasks, GError **error)
{
    g_autoptr(GPtrArray) checked = g_ptr_array_new();
    const char *rule = campaign->rules->len ? joined(campaign->rules, ";") : NULL;
    Task *task = task_new(campaign, "run", campaign->command, rule);

    task->scenario->must_fire = true;
    name_by_rule(task->scenario);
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

struct family {
    const Campaign *campaign;
    const Task *unharmed;
    guint rank_count;
    double timeout;
    GPtrArray *tasks;
    GHashTable *name_uses;
};

static Task *add_fault(const struct family *family, const char *name, const char *rule)
{
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(family->name_uses, name)) + 1;
    const char *id =
        id_with_ranks(family->campaign, uses > 1 ? text_printf("%s/%u", name, uses) : name,
                      family->unharmed->rank_count);
    Task *task = task_new(family->campaign, id, family->unharmed->command, rule);

    g_hash_table_insert(family->name_uses, (char *)name, GUINT_TO_POINTER(uses));
    task->rank_count = family->rank_count;
    task->timeout = family->timeout;
    task->scenario->unharmed = family->unharmed->scenario->id;
    task->scenario->variant = family->unharmed->scenario->variant;
    name_by_rule(task->scenario);
    g_ptr_array_add(family->tasks, task);
    return task;
}

static const char *point_name(const char *call, const char *qualifier, enum site site)
{
    return text_printf("%s%s%s/%s", call, qualifier ? ":" : "", qualifier ? qualifier : "",
                       site_specs[site].name);
}

/* Through the launcher, which a forked child cannot reach. */
static bool starts_processes(const char *call)
{
    return call && g_str_has_prefix(call, "MPI_Comm_spawn");
}

static void add_point(const struct family *family, const Point *point)
{
    const Campaign *campaign = family->campaign;
    const char *qualifier =
        campaign->mode == MODE_AUDIT ? family->unharmed->scenario->variant : point->caller;
    Task *task = add_fault(family, point_name(point->call, qualifier, point->site), point->rule);

    task->scenario->call = point->call;
    if (point->site == SITE_ALLOC && family->rank_count == 1 && !campaign->uses_valgrind &&
        !starts_processes(point->call))
        task->forked_ledger =
            text_printf(FORKED_LEDGER_NAME LEDGER_SUFFIX, point->call, point->nth);
}

/* So that the report shows what was not tried. */
static void add_untried(const struct family *family, enum site site, const char *reason)
{
    const Scenario *unharmed = family->unharmed->scenario;
    const char *name = site_specs[site].name;
    Task *task =
        add_fault(family, point_name(unharmed->call ? unharmed->call : "any call", NULL, site),
                  unharmed->call ? text_printf("%s:call=%s", name, unharmed->call) : name);

    task->scenario->note = text_of(reason);
    g_clear_pointer(&task->command, g_ptr_array_unref);
}

static bool is_too_slow_for_alloc(const Campaign *campaign, const char *audited_call)
{
    return campaign_takes_site(campaign, SITE_ALLOC) && !campaign->calls &&
           starts_processes(audited_call);
}

static bool add_points(const struct family *family, GError **error)
{
    const Campaign *campaign = family->campaign;
    const Scenario *unharmed = family->unharmed->scenario;
    g_autofree char *folder = launch_folder(campaign->output, unharmed->id);
    g_autoptr(GPtrArray) points = find_points(
        folder, unharmed->call ? unharmed->call : campaign->calls, campaign->tries_repeats, error);

    for (enum site site = 0; points && site < SITE_COUNT; site++) {
        guint before = family->tasks->len;
        if (site == SITE_ALLOC && is_too_slow_for_alloc(campaign, unharmed->call)) {
            add_untried(family, site,
                        NOT_TRIED "each allocation of this call needs a launch of two jobs. Name "
                                  "the call with --calls to try them.");
            continue;
        }
        EACH (const Point *, point, points) {
            if (point->site == site)
                add_point(family, point);
        }
        if (family->tasks->len == before && campaign_takes_site(campaign, site) &&
            !unharmed->variant)
            add_untried(family, site, "The run without a fault never reached this site.");
    }
    return points != NULL;
}

bool plan_faults(const Campaign *campaign, const Task *unharmed, const Scenario *outcome,
                 double seconds, GPtrArray *tasks, GError **error)
{
    enum {
        SLOWDOWN = 5,
        MARGIN_SECONDS = 20
    };
    g_autoptr(GHashTable) name_uses = g_hash_table_new(NULL, NULL);
    struct family family = {campaign,
                            unharmed,
                            (guint)outcome->rank_count,
                            unharmed->timeout > 0
                                ? unharmed->timeout
                                : SLOWDOWN * (double)(gint64)(seconds + 1) + MARGIN_SECONDS,
                            tasks,
                            name_uses};

    if (campaign->mode != MODE_RULES)
        return campaign->mode == MODE_RUN || add_points(&family, error);
    EACH (const char *, rule, campaign->rules)
        add_fault(&family, text_of(rule), rule)->scenario->must_fire = true;
    EACH (const char *, rule, campaign->matrix_rules)
        add_fault(&family, text_of(rule), rule);
    return true;
}
