#include "reports/compare/baseline.h"

struct side {
    GHashTable *scenarios;
    GHashTable *findings;
};

static void side_clear(struct side *side)
{
    g_hash_table_unref(side->scenarios);
    g_hash_table_unref(side->findings);
}

static struct side side_of(const Report *report)
{
    struct side side = {g_hash_table_new(NULL, NULL), findings_by_id(report->findings)};

    EACH (Scenario *, scenario, report->scenarios)
        g_hash_table_insert(side.scenarios, (char *)scenario->id, scenario);
    return side;
}

/* Returns the scenario with this id if it ran far enough to be able to show the finding, and NULL
 * otherwise. */
static const Scenario *scenario_that_could_show(const struct side *side, const char *id,
                                                const Finding *finding)
{
    const Scenario *scenario = g_hash_table_lookup(side->scenarios, id);

    if (!scenario || scenario->outcome == OUTCOME_ERROR || scenario->outcome == OUTCOME_NOT_REACHED)
        return NULL;
    return finding_is_fatal(finding) || !scenario->is_cut_short ? scenario : NULL;
}

static gint64 most_per_rank(const Scenario *scenario, const Finding *finding)
{
    guint index;

    if (!scenario || !g_ptr_array_find(scenario->findings, finding->id, &index))
        return 0;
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
        const Scenario *earlier = scenario_that_could_show(before, id, finding);
        if (!current || !earlier)
            continue;
        /* A scenario with a fault does not list the findings that its run without a fault already
         * had, so the baseline's count may be in either of the two. */
        gint64 earlier_count =
            MAX(most_per_rank(earlier, finding),
                most_per_rank(g_hash_table_lookup(before->scenarios, earlier->fault_free_run),
                              finding));
        bool scales_with_ranks =
            g_strcmp0(finding->class, "proc") == 0 || finding->kind == KIND_HEAP_LEAK;
        if (scales_with_ranks && earlier_count && current->rank_count != earlier->rank_count)
            continue;
        if (most_per_rank(current, finding) > earlier_count)
            return true;
    }
    return false;
}

static bool is_fixed(const Finding *finding, const Report *baseline, const struct side *now)
{
    bool was_seen = false;

    EACH (const Scenario *, earlier, baseline->scenarios) {
        if (!g_ptr_array_find(earlier->findings, finding->id, NULL))
            continue;
        if (!scenario_that_could_show(now, earlier->id, finding))
            return false;
        was_seen = true;
    }
    return was_seen;
}

static int by_change(const void *left, const void *right)
{
    return (int)(*(Finding *const *)left)->change - (int)(*(Finding *const *)right)->change;
}

void report_compare(Report *report, const Report *baseline)
{
    __attribute__((cleanup(side_clear))) struct side now = side_of(report);
    __attribute__((cleanup(side_clear))) struct side before = side_of(baseline);
    g_autoptr(GHashTable) suppressed = findings_by_id(report->suppressed);
    g_autoptr(GHashTable) was_suppressed = findings_by_id(baseline->suppressed);

    report->has_baseline = true;
    g_ptr_array_set_size(report->gone, 0);
    EACH (Finding *, finding, report->findings) {
        if (g_hash_table_contains(before.findings, finding->id))
            finding->change = has_grown(finding, &now, &before) ? CHANGE_GROWN : CHANGE_UNCHANGED;
        else
            finding->change =
                g_hash_table_contains(was_suppressed, finding->id) ? CHANGE_UNCHANGED : CHANGE_NEW;
    }
    EACH (const Finding *, earlier, baseline->findings) {
        if (g_hash_table_contains(now.findings, earlier->id) ||
            g_hash_table_contains(suppressed, earlier->id))
            continue;
        Finding *gone = entity_copy(earlier);
        gone->change = is_fixed(earlier, baseline, &now) ? CHANGE_FIXED : CHANGE_NOT_COMPARED;
        g_ptr_array_add(report->gone, gone);
    }
    g_ptr_array_sort(report->findings, by_change);
    g_ptr_array_sort(report->gone, by_change);
}
