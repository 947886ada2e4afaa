#include "src/engine/fault_plan.h"

#include "src/engine/output_folder.h"
#include "src/engine/points.h"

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
        task->forked_nth = point->nth;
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
