#include "reports/compare/baseline.h"

#include "inject/revision.h"
#include "reports/stored/first_release.h"

struct side {
    const Report *report;
    GHashTable *scenarios;
    GHashTable *findings;
    GHashTable
        *places; /* for a finding's id: its index among the findings of each Scenario that has it */
};

static void side_clear(struct side *side)
{
    g_hash_table_unref(side->scenarios);
    g_hash_table_unref(side->findings);
    g_hash_table_unref(side->places);
}

static struct side side_of(const Report *report)
{
    struct side side = {
        report, g_hash_table_new(NULL, NULL), findings_by_id(report->findings),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};

    EACH (Scenario *, scenario, report->scenarios) {
        g_hash_table_insert(side.scenarios, (char *)scenario->id, scenario);
        EACH (char *, id, scenario->findings) {
            if (!g_hash_table_contains(side.places, id))
                g_hash_table_insert(side.places, id, g_hash_table_new(NULL, NULL));
            g_hash_table_insert(g_hash_table_lookup(side.places, id), scenario,
                                GUINT_TO_POINTER(index_id));
        }
    }
    return side;
}

/* Returns the side's scenario that stands for one of the other side, or NULL. A job that was run
 * alone is called "run", and so is a whole test suite in an older baseline. */
static const Scenario *counterpart(const struct side *side, const Scenario *scenario)
{
    const Scenario *found = g_hash_table_lookup(side->scenarios, scenario->id);

    if (!found && scenario->id == intern(RUN_ID))
        found = g_hash_table_lookup(side->scenarios, scenario_label(scenario));
    return found || !scenario->part_of ? found
                                       : g_hash_table_lookup(side->scenarios, intern(RUN_ID));
}

/* Returns the scenario if it ran far enough to be able to show the finding, and NULL otherwise. */
static const Scenario *if_it_could_show(const Scenario *scenario, const Finding *finding)
{
    if (!scenario || scenario->outcome == OUTCOME_ERROR || scenario->outcome == OUTCOME_NOT_REACHED)
        return NULL;
    if (scenario->is_aborted && finding->owner == OWNER_APPLICATION && finding->kind >= KIND_LEAK)
        return NULL;
    return finding_is_fatal(finding) || !scenario->is_cut_short ? scenario : NULL;
}

static gint64 most_per_rank(const struct side *side, const Scenario *scenario,
                            const Finding *finding)
{
    GHashTable *places = g_hash_table_lookup(side->places, finding->id);
    void *place;

    if (!places || !g_hash_table_lookup_extended(places, scenario, NULL, &place))
        return 0;
    guint index = GPOINTER_TO_UINT(place);
    return index < scenario->most_per_rank->len
               ? g_array_index(scenario->most_per_rank, gint64, index)
               : G_MAXINT64;
}

/* Compares the highest count on any one rank, not the total, so that a job with more ranks does not
 * look like a larger leak. */
static bool has_grown(const Finding *finding, const struct side *now, const struct side *before)
{
    EACH (const char *, id, finding->scenarios) {
        const Scenario *current = g_hash_table_lookup(now->scenarios, id);
        const Scenario *earlier =
            current ? if_it_could_show(counterpart(before, current), finding) : NULL;
        if (!earlier || first_release_overlooked(before->report, finding, current))
            continue;
        /* A scenario with a fault does not list the findings that its run without a fault already
         * had, so the baseline's count may be in either of the two. */
        gint64 earlier_count = MAX(
            most_per_rank(before, earlier, finding),
            most_per_rank(before, g_hash_table_lookup(before->scenarios, earlier->fault_free_run),
                          finding));
        bool scales_with_ranks =
            g_strcmp0(finding->class, "proc") == 0 || finding->kind == KIND_HEAP_LEAK;
        if (scales_with_ranks && earlier_count && current->rank_count != earlier->rank_count)
            continue;
        if (most_per_rank(now, current, finding) > earlier_count)
            return true;
    }
    return false;
}

static bool was_run_again(const Scenario *earlier, const struct side *now, const Finding *finding)
{
    const Scenario *current = g_hash_table_lookup(now->scenarios, earlier->id);
    const Scenario *alone = g_hash_table_lookup(now->scenarios, intern(RUN_ID));
    bool has_parts = false;

    if (!current && alone && earlier->part_of && scenario_label(alone) == earlier->id)
        current = alone;
    if (current)
        return if_it_could_show(current, finding);
    EACH (const Scenario *, part, now->report->scenarios) {
        if (!part->part_of || (part->part_of != earlier->id && earlier->id != intern(RUN_ID)))
            continue;
        if (!if_it_could_show(part, finding))
            return false;
        has_parts = true;
    }
    return has_parts;
}

static bool is_fixed(const Finding *finding, const struct side *before, const struct side *now)
{
    GHashTable *places = g_hash_table_lookup(before->places, finding->id);
    g_autoptr(GList) scenarios = places ? g_hash_table_get_keys(places) : NULL;

    for (const GList *earlier = scenarios; earlier; earlier = earlier->next) {
        if (!was_run_again(earlier->data, now, finding))
            return false;
    }
    return scenarios != NULL;
}

static int by_change(const void *left, const void *right)
{
    return (int)(*(Finding *const *)left)->change - (int)(*(Finding *const *)right)->change;
}

/* A defect's id changes when its function is renamed, or when a build gets or loses its symbols. So
 * a defect is recognised by its findings: maps the baseline's ids of defects to today's. */
static GHashTable *surviving_defects(const Report *baseline, const struct side *now)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);

    EACH (const Finding *, earlier, baseline->findings) {
        const Finding *current = g_hash_table_lookup(now->findings, earlier->id);
        if (current && earlier->defect)
            g_hash_table_insert(ids, (char *)earlier->defect, (char *)current->defect);
    }
    return ids;
}

static enum change change_of_unknown(const Finding *finding, const Report *baseline)
{
    return finding->revision > MAX(baseline->revision, FIRST_REVISION) ? CHANGE_NOT_COMPARED
                                                                       : CHANGE_NEW;
}

static void compare_warnings(const Report *report, const Report *baseline)
{
    g_autoptr(GHashTable) known = findings_by_id(baseline->warnings);

    EACH (Finding *, warning, report->warnings)
        warning->change = g_hash_table_contains(known, warning->id)
                              ? CHANGE_UNCHANGED
                              : change_of_unknown(warning, baseline);
}

void report_compare(Report *report, const Report *baseline)
{
    __attribute__((cleanup(side_clear))) struct side now = side_of(report);
    __attribute__((cleanup(side_clear))) struct side before = side_of(baseline);
    g_autoptr(GHashTable) suppressed = findings_by_id(report->suppressed);
    g_autoptr(GHashTable) was_suppressed = findings_by_id(baseline->suppressed);
    g_autoptr(GHashTable) set_aside = findings_by_id(report->set_aside);
    g_autoptr(GHashTable) was_set_aside = findings_by_id(baseline->set_aside);
    g_autoptr(GHashTable) survivors = surviving_defects(baseline, &now);

    report->has_baseline = true;
    g_ptr_array_set_size(report->gone, 0);
    EACH (Finding *, finding, report->findings) {
        const Finding *earlier = g_hash_table_lookup(before.findings, finding->id);
        bool was_known =
            g_hash_table_contains(was_suppressed, finding->id) ||
            g_hash_table_contains(was_set_aside, finding->id) ||
            first_release_may_have_omitted(
                baseline, finding, g_hash_table_lookup(before.findings, finding->caused_by));
        finding->baseline_count = earlier ? earlier->count : 0;
        if (earlier)
            finding->change = has_grown(finding, &now, &before) ? CHANGE_GROWN : CHANGE_UNCHANGED;
        else
            finding->change = was_known ? CHANGE_UNCHANGED : change_of_unknown(finding, baseline);
    }
    EACH (const Finding *, earlier, baseline->findings) {
        if (g_hash_table_contains(now.findings, earlier->id) ||
            g_hash_table_contains(suppressed, earlier->id) ||
            g_hash_table_contains(set_aside, earlier->id) ||
            (report->only_owner && report->only_owner != intern(owner_names[earlier->owner])))
            continue;
        Finding *gone = entity_copy(earlier);
        gone->change = is_fixed(earlier, &before, &now) ? CHANGE_FIXED : CHANGE_NOT_COMPARED;
        if (g_hash_table_contains(survivors, earlier->defect))
            gone->defect = g_hash_table_lookup(survivors, earlier->defect);
        g_ptr_array_add(report->gone, gone);
    }
    compare_warnings(report, baseline);
    g_ptr_array_sort(report->findings, by_change);
    g_ptr_array_sort(report->gone, by_change);
}
