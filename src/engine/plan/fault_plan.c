#include "src/engine/plan/fault_plan.h"

#include "common/workload.h"
#include "inject/calls.h"
#include "inject/decide.h"
#include "reports/model/frames.h"
#include "src/engine/plan/fault_points.h"
#include "src/engine/plan/point_names.h"
#include "src/engine/store/output_folder.h"
#include "src/readers/ledger_reader.h"

#define FAILS_OWN_ALLOCATIONS                                                                      \
    "Only those allocations were failed that the code of communicators, groups, topologies and "   \
    "procs makes itself, and each only for a new caller. --sites alloc fails them all."

struct planner {
    const Campaign *campaign;
    const Task *fault_free_run;
    guint rank_count;
    double timeout;
    GPtrArray *tasks;
    GHashTable *name_uses;
    const struct plan_context *context;
    GHashTable *own_allocations; /* the identities of the points that have one; it may be empty */
    const char *fork_group;      /* or NULL, for the following reason */
    const char *why_not_forked;
};

static guint use_name(const struct planner *planner, const char *name)
{
    guint uses = GPOINTER_TO_UINT(g_hash_table_lookup(planner->name_uses, name)) + 1;

    g_hash_table_insert(planner->name_uses, (char *)name, GUINT_TO_POINTER(uses));
    return uses;
}

static Task *add_fault(const struct planner *planner, const char *name, const char *rule)
{
    guint uses = use_name(planner, name);
    const char *id =
        id_with_ranks(planner->campaign, uses > 1 ? text_printf("%s/%u", name, uses) : name,
                      planner->fault_free_run->rank_count);
    Task *task = task_new(planner->campaign, id, planner->fault_free_run->command, rule);

    task->scenario->revision =
        MAX(task->scenario->revision, planner->fault_free_run->scenario->revision);
    task->rank_count = planner->rank_count;
    task->timeout = planner->timeout;
    task->scenario->fault_free_run = planner->fault_free_run->scenario->id;
    task->scenario->variant = planner->fault_free_run->scenario->variant;
    task->scenario->is_fault_tolerant = planner->fault_free_run->scenario->is_fault_tolerant;
    task->audit_case = planner->fault_free_run->audit_case;
    task_follow_failed_call(task);
    if (planner->fork_group)
        task_allow_fork(planner->campaign, task, planner->fork_group);
    else
        task_refuse_fork(planner->campaign, task, planner->why_not_forked);
    g_ptr_array_add(planner->tasks, task);
    return task;
}

static const char *point_name(const char *call, const char *qualifier, enum site site)
{
    return text_printf("%s%s%s/%s", call, qualifier ? ":" : "", qualifier ? qualifier : "",
                       site_specs[site].name);
}

/* Returns whether the point's error comes to any place in Open MPI where none from its site has. */
static bool note_places(const struct planner *planner, const Point *point)
{
    bool has_new_place = point->return_places->len == 0;

    EACH (char *, place, point->return_places)
        has_new_place |= g_hash_table_add(
            planner->context->failed_places,
            GSIZE_TO_POINTER(mix_bits(GPOINTER_TO_SIZE(place)) + planner->rank_count));
    return has_new_place;
}

/* A retry is a scenario of its own, because its crash or hang would hide what the failure lost. */
static void add_retry(const struct planner *planner, const char *name, const Task *first)
{
    Task *task = add_fault(planner, text_printf("%s/retry", name), first->scenario->rule);
    GPtrArray *command = g_ptr_array_copy(first->command, NULL, NULL);

    task->audit_case = text_printf("%s" WORKLOAD_RETRY_SUFFIX, first->audit_case);
    command->pdata[command->len - 1] = (char *)task->audit_case;
    g_ptr_array_unref(task->command);
    task->command = command;
    task->scenario->replay = replay_command(planner->campaign, command, task->scenario->rule,
                                            planner->campaign->timeout);
    task->scenario->follows = first->scenario->id;
    task->scenario->point = text_printf("%s" WORKLOAD_RETRY_SUFFIX, first->scenario->point);
    task->scenario->call = first->scenario->call;
    task->scenario->revision = 3;
}

enum choice {
    FAIL_IT,
    SKIP_IT,  /* the report lists it, so that it is not taken for a new point later */
    IGNORE_IT /* it is of no concern to this campaign */
};

static enum choice choose(const struct planner *planner, const Point *point, const char *identity,
                          enum nearness nearness)
{
    const Campaign *campaign = planner->campaign;

    if (campaign_takes_site(campaign, point->site))
        return point->rule &&
                       (note_places(planner, point) ||
                        !task_skips_known_places(campaign, planner->fault_free_run, point->site))
                   ? FAIL_IT
                   : SKIP_IT;
    bool has_own_allocation = g_hash_table_contains(planner->own_allocations, identity);
    bool is_new = point->rule && has_own_allocation && is_own_allocation(point->stack) &&
                  note_places(planner, point);
    if (is_new || (point->rule && nearness != FAR_FROM_CHANGE))
        return FAIL_IT;
    return has_own_allocation || nearness != FAR_FROM_CHANGE ? SKIP_IT : IGNORE_IT;
}

static void add_point(const struct planner *planner, const Point *point)
{
    const Campaign *campaign = planner->campaign;
    const char *qualifier =
        campaign->mode == MODE_AUDIT ? planner->fault_free_run->scenario->variant : point->caller;
    const char *name =
        text_printf("%s%s", point_name(point->call, qualifier, point->site),
                    point->is_later_pass && !campaign->tries_repeats ? "/later-pass" : "");
    const char *identity = point_identity(campaign, point->site, point->call, point->stack);
    enum nearness nearness = point->site == SITE_ALLOC
                                 ? nearness_to_change(point->stack, planner->context->changed_lines)
                                 : FAR_FROM_CHANGE;
    enum choice choice = choose(planner, point, identity, nearness);

    if (choice == SKIP_IT) {
        texts_add_once(planner->fault_free_run->scenario->plan_limits, point->limit);
        g_ptr_array_add(planner->fault_free_run->scenario->skipped_points, (char *)identity);
    }
    if (choice != FAIL_IT) {
        /* The ids must not depend on which other cases run, nor on how many allocations the timing
         * of messages has added. */
        if (point->rule &&
            (campaign_takes_site(campaign, point->site) || is_own_allocation(point->stack)))
            use_name(planner, name);
        return;
    }
    Task *task = add_fault(planner, name, point->rule);
    task->scenario->point = identity;
    task->scenario->depends_on_timing = point_depends_on_timing(point->site, point->stack);
    task->scenario->is_own_allocation =
        point->site == SITE_ALLOC && is_own_allocation(point->stack);
    task->scenario->is_on_changed_line = nearness == ON_CHANGED_LINE;
    task->scenario->call = point->call;
    task->has_held_handle = point->has_held_handle;
    const Frame *caller = first_frame_outside_mpi(point->stack);
    task->caller = caller ? entity_ref(caller) : NULL;
    /* Open MPI recovers from most failed allocations, and following a recovery step by step takes
     * longer than all the rest. */
    task->is_brief = point->site == SITE_ALLOC;
    if (planner->fault_free_run->case_flags & WORKLOAD_CAN_RETRY &&
        point->ranks_together == planner->rank_count && site_has(point->site, MUST_BE_REPORTED) &&
        point->site != SITE_FREE)
        add_retry(planner, name, task);
}

/* Adds a task without a command, which is never launched, so that the report shows that the site
 * was not tried and why. */
static void add_untried(const struct planner *planner, enum site site, const char *reason)
{
    const Scenario *fault_free_run = planner->fault_free_run->scenario;
    const char *name = site_specs[site].name;
    Task *task = add_fault(
        planner, point_name(fault_free_run->call ? fault_free_run->call : "any call", NULL, site),
        fault_free_run->call ? text_printf("%s:call=%s", name, fault_free_run->call) : name);

    task_leave_untried(task, reason);
}

/* These calls make thousands of allocations, or start processes, and cannot run in a forked child.
 * They are named because a plan must not depend on how long a run happened to take. */
static bool is_too_slow_for_alloc(const Campaign *campaign, const char *audited_call)
{
    if (!audited_call || campaign->calls || !campaign_takes_site(campaign, SITE_ALLOC))
        return false;
    const struct call_spec *spec = start_or_end_call_named(audited_call);
    return (spec && spec->traits & STARTS_MPI) ||
           (g_str_has_prefix(audited_call, "MPI_Comm_spawn") && !campaign->wants_distinct_points);
}

static void find_own_allocations(const struct planner *planner, const GPtrArray *points)
{
    const Scenario *fault_free_run = planner->fault_free_run->scenario;

    EACH (const Point *, point, points) {
        if (point->site == SITE_ALLOC && is_own_allocation(point->stack))
            g_hash_table_add(
                planner->own_allocations,
                (char *)point_identity(planner->campaign, SITE_ALLOC, point->call, point->stack));
    }
    texts_add_once(fault_free_run->plan_limits, text_of(FAILS_OWN_ALLOCATIONS));
    g_ptr_array_add(fault_free_run->searched_sites,
                    (char *)text_printf("%s:own", site_label(planner->campaign, SITE_ALLOC)));
}

static bool add_points(const struct planner *planner, GError **error)
{
    const Campaign *campaign = planner->campaign;
    const Scenario *fault_free_run = planner->fault_free_run->scenario;
    g_autofree char *folder = launch_folder(campaign->output, fault_free_run->id);
    g_autoptr(GPtrArray) points = find_points(
        campaign, folder, fault_free_run->call ? fault_free_run->call : campaign->calls, error);

    if (points && task_takes_own_allocations(campaign, planner->fault_free_run))
        find_own_allocations(planner, points);
    for (enum site site = 0; points && site < SITE_COUNT; site++) {
        bool is_reached = false;
        if (site == SITE_ALLOC && is_too_slow_for_alloc(campaign, fault_free_run->call)) {
            add_untried(planner, site,
                        NOT_TRIED "each allocation of this call needs a launch of its own. Name "
                                  "the call with --calls to try them.");
            continue;
        }
        if (campaign_takes_site(campaign, site))
            g_ptr_array_add(fault_free_run->searched_sites, (char *)site_label(campaign, site));
        EACH (const Point *, point, points) {
            is_reached |= point->site == site && point->rule;
            /* An audit has a case of its own for each call that another case makes to set itself
             * up. */
            if (point->site == site &&
                (!fault_free_run->call || point->rule || point->call == fault_free_run->call))
                add_point(planner, point);
        }
        if (!is_reached && campaign_takes_site(campaign, site) && !fault_free_run->variant)
            add_untried(planner, site, "The run without a fault never reached this site.");
    }
    return points != NULL;
}

static bool has_one_job(const struct planner *planner)
{
    g_autofree char *folder =
        launch_folder(planner->campaign->output, planner->fault_free_run->scenario->id);
    g_autoptr(GPtrArray) ledgers = ledger_paths_in(folder);

    return ledgers->len == planner->rank_count;
}

static void choose_fork_group(struct planner *planner, const Scenario *outcome)
{
    const Task *fault_free_run = planner->fault_free_run;

    if (fault_free_run->audit_case) {
        planner->fork_group = fault_free_run->fork_group;
        planner->why_not_forked = outcome->not_forked;
    } else if (has_one_job(planner)) {
        planner->fork_group = outcome->id;
    } else {
        planner->why_not_forked = "the launch has several jobs";
    }
}

bool plan_faults(const Campaign *campaign, const Task *fault_free_run, const Scenario *outcome,
                 double seconds, const struct plan_context *context, GPtrArray *tasks,
                 GError **error)
{
    enum {
        SLOWDOWN = 5,
        MARGIN_SECONDS = 20
    };
    g_autoptr(GHashTable) name_uses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) own_allocations = g_hash_table_new(NULL, NULL);
    struct planner planner = {campaign,
                              fault_free_run,
                              (guint)outcome->rank_count,
                              fault_free_run->timeout > 0
                                  ? fault_free_run->timeout
                                  : SLOWDOWN * (double)(gint64)(seconds + 1) + MARGIN_SECONDS,
                              tasks,
                              name_uses,
                              context,
                              own_allocations};

    if (fault_free_run->case_flags & WORKLOAD_GETS_NO_FAULTS)
        return true;
    if (campaign_forks(campaign))
        choose_fork_group(&planner, outcome);
    if (campaign->mode != MODE_RULES)
        return campaign->mode == MODE_RUN || add_points(&planner, error);
    EACH (const char *, rule, campaign->rules)
        add_fault(&planner, text_of(rule), rule)->scenario->must_fire = true;
    EACH (const char *, rule, campaign->matrix_rules)
        add_fault(&planner, text_of(rule), rule);
    return true;
}

void plan_order_by_worth(GPtrArray *faults)
{
    enum {
        RANKS = 4
    };
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    g_autofree int *ranks = g_new(int, faults->len);
    guint placed = 0;

    g_ptr_array_extend(tasks, faults, NULL, NULL);
    EACH (const Task *, task, tasks) {
        bool is_first = task->caller && g_hash_table_add(lines, (char *)frame_place(task->caller));
        ranks[index_task] = 2 * !task->has_held_handle + !is_first;
    }
    for (int rank = 0; rank < RANKS; rank++) {
        EACH (Task *, task, tasks) {
            if (ranks[index_task] == rank)
                faults->pdata[placed++] = task;
        }
    }
}
