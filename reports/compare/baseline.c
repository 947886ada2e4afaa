#include "reports/compare/baseline.h"

#include "reports/compare/occurrences.h"
#include "reports/compare/split.h"
#include "reports/model/identity.h"
#include "reports/stored/older_baselines.h"

static GPtrArray *causes_in(const Report *report)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();

    g_ptr_array_extend(findings, report->findings, NULL, NULL);
    g_ptr_array_extend(findings, report->suppressed, NULL, NULL);
    g_ptr_array_extend(findings, report->set_aside, NULL, NULL);
    return causes_of(report, findings);
}

static GHashTable *blames_by_place(const GPtrArray *causes)
{
    GHashTable *places = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    EACH (const Cause *, cause, causes) {
        EACH (const Finding *, finding, cause->findings) {
            EACH (Blame *, blame, finding->blames) {
                char *place = (char *)lasting_place(blame);
                if (!g_hash_table_contains(places, place))
                    g_hash_table_insert(places, place, g_ptr_array_new());
                g_ptr_array_add(g_hash_table_lookup(places, place), blame);
            }
        }
    }
    return places;
}

/* Returns the scenarios with these ids. */
static GPtrArray *scenarios_among(const Cause *cause, const GPtrArray *ids)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    GPtrArray *scenarios = g_ptr_array_new();
    GHashTableIter each;

    EACH (char *, id, ids)
        g_hash_table_add(wanted, id);
    g_hash_table_iter_init(&each, cause->counts);
    for (void *scenario; g_hash_table_iter_next(&each, &scenario, NULL);) {
        if (g_hash_table_contains(wanted, ((const Scenario *)scenario)->id))
            g_ptr_array_add(scenarios, scenario);
    }
    return scenarios;
}

/* The worst change among those scenarios. */
static enum change change_in(const struct comparison *comparison, const Cause *cause,
                             const Finding *finding, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) scenarios = scenarios_among(cause, ids);
    enum change change = cause->match ? CHANGE_UNCHANGED : CHANGE_NOT_COMPARED;

    EACH (const Scenario *, scenario, scenarios)
        change = MIN(change, occurrence_change(comparison, cause, finding, scenario));
    return change;
}

static bool is_new_place(const struct comparison *comparison, const Blame *blame)
{
    return blame && !older_baseline_lacks_places(comparison->baseline) &&
           !g_hash_table_contains(comparison->known_defects, lasting_place(blame));
}

/* A known symptom that a new place has made worse is a defect of its own, at that place. */
static void split_off_new_places(const struct comparison *comparison, Report *report,
                                 const Cause *cause, Finding *finding)
{
    for (guint index = finding->blames->len; index-- > 1 && index < finding->blames->len;) {
        const Blame *blame = finding->blames->pdata[index];
        if (lasting_place(blame) != lasting_place(finding_blame(finding)) &&
            is_new_place(comparison, blame) &&
            change_in(comparison, cause, finding, blame->scenarios) == CHANGE_GROWN)
            finding_split_off(report, finding, blame->key)->change = CHANGE_NEW;
    }
}

static void compare_cause(const struct comparison *comparison, Report *report, const Cause *cause,
                          GHashTable *counting)
{
    gint64 earlier_count = 0;

    for (guint index = 0; cause->match && index < cause->match->findings->len; index++)
        earlier_count += ((const Finding *)cause->match->findings->pdata[index])->count;
    EACH (Finding *, finding, cause->findings) {
        if (!g_hash_table_contains(counting, finding->id))
            continue;
        if (cause->match && finding->owner == OWNER_MPI)
            split_off_new_places(comparison, report, cause, finding);
        finding->change = change_in(comparison, cause, finding, finding->scenarios);
        bool is_new = !cause->match || (finding->owner == OWNER_MPI && !finding->caused_by &&
                                        is_new_place(comparison, finding_blame(finding)));
        if (finding->change == CHANGE_GROWN && is_new)
            finding->change = CHANGE_NEW;
        finding->baseline_count = is_new ? 0 : earlier_count;
        earlier_count -= finding->baseline_count;
    }
}

/* Whether a corrupted Open MPI goes on to crash is a matter of chance. */
static void excuse_consequences(const Report *report, const Report *baseline)
{
    g_autoptr(GHashTable) findings = findings_by_id(report->findings);

    EACH (Finding *, finding, report->findings) {
        const Finding *cause = g_hash_table_lookup(findings, finding->caused_by);
        if (cause && !finding_fails(cause) && finding_fails(finding) &&
            (cause->owner == OWNER_MPI || older_baseline_lacks_places(baseline)))
            finding->change = cause->change;
    }
}

static void add_gone(Report *report, const Finding *earlier, bool is_fixed)
{
    Finding *gone = entity_copy(earlier);

    gone->change = is_fixed ? CHANGE_FIXED : CHANGE_NOT_COMPARED;
    g_ptr_array_add(report->gone, gone);
}

/* One of a symptom's places may have been fixed while another still causes it. */
static bool has_lost_its_place(const struct comparison *comparison, const Cause *cause,
                               const Finding *earlier, GHashTable *todays_places)
{
    const Blame *blame = finding_blame(earlier);

    if (earlier->owner != OWNER_MPI || !blame || earlier->caused_by ||
        g_hash_table_contains(todays_places, lasting_place(blame)))
        return false;
    g_autoptr(GPtrArray) scenarios = scenarios_among(cause, blame->scenarios);
    return occurrences_are_gone(comparison, earlier, scenarios, cause->match);
}

static void find_gone(const struct comparison *comparison, Report *report, const GPtrArray *earlier,
                      const GPtrArray *current)
{
    g_autoptr(GHashTable) counting = findings_by_id(comparison->baseline->findings);
    g_autoptr(GHashTable) todays_places = blames_by_place(current);

    EACH (const Cause *, cause, earlier) {
        EACH (const Finding *, finding, cause->findings) {
            if (!g_hash_table_contains(counting, finding->id) ||
                (report->only_owner && !finding_may_belong_to(finding, report->only_owner)))
                continue;
            g_autoptr(GPtrArray) scenarios = scenarios_among(cause, finding->scenarios);
            if (!cause->match)
                add_gone(report, finding,
                         occurrences_are_gone(comparison, finding, scenarios, NULL));
            else if (has_lost_its_place(comparison, cause, finding, todays_places))
                add_gone(report, finding, true);
        }
    }
}

/* Ids are only names, and today's report may have given a gone one to something else. A defect that
 * lives on in some of its findings takes today's id. A consequence alone does not keep it alive. */
static void rename_gone(const Report *report, const GPtrArray *earlier)
{
    g_autoptr(GHashTable) survivors = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) gone = findings_by_id(report->gone);
    g_autoptr(GHashTable) taken = findings_by_id(report->findings);

    EACH (Finding *, finding, report->findings)
        g_hash_table_insert(taken, (char *)finding_defect_id(finding), finding);
    EACH (const Cause *, cause, earlier) {
        EACH (const Finding *, finding, cause->findings) {
            const Finding *heir = cause->match ? cause_finding(cause->match) : NULL;
            if (heir && !finding->caused_by && !g_hash_table_contains(gone, finding->id) &&
                g_hash_table_contains(taken, heir->id) &&
                (finding->owner == OWNER_APPLICATION ||
                 !g_hash_table_contains(taken, finding->defect)))
                g_hash_table_insert(survivors, (char *)finding->defect, (char *)heir->defect);
        }
    }
    EACH (Finding *, finding, report->gone) {
        const char *defect = finding_defect_id(finding);
        if (g_hash_table_lookup(survivors, defect))
            finding->defect = g_hash_table_lookup(survivors, defect);
        else if (finding->owner == OWNER_APPLICATION && !finding->caused_by &&
                 g_hash_table_contains(taken, defect))
            finding->defect = short_hash(text_printf("%s/gone", defect));
        if (g_hash_table_contains(taken, finding->id))
            finding->id = short_hash(text_printf("%s/gone", finding->id));
    }
}

static void compare_warnings(const Report *report, const Report *baseline,
                             const struct todays_code *code)
{
    g_autoptr(GPtrArray) earlier = causes_of(baseline, baseline->warnings);
    g_autoptr(GPtrArray) current = causes_of(report, report->warnings);

    causes_match(earlier, current, code);
    EACH (const Cause *, cause, current) {
        EACH (Finding *, warning, cause->findings) {
            bool was_looked_for = warning->revision <= MAX(baseline->revision, 1);
            warning->change = cause->match     ? CHANGE_UNCHANGED
                              : was_looked_for ? CHANGE_NEW
                                               : CHANGE_NOT_COMPARED;
        }
    }
}

static int by_change(const void *left, const void *right)
{
    return (int)(*(Finding *const *)left)->change - (int)(*(Finding *const *)right)->change;
}

/* An older baseline may know several of today's causes as one finding. */
static void match_by_former_ids(const Report *baseline, const GPtrArray *earlier,
                                const GPtrArray *current)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

    EACH (Cause *, cause, earlier) {
        EACH (const Finding *, finding, cause->findings)
            g_hash_table_insert(by_id, (char *)finding->id, cause);
    }
    EACH (const Cause *, cause, current) {
        if (cause->match)
            g_hash_table_insert(taken, cause->match,
                                GSIZE_TO_POINTER(cause_finding(cause)->most_per_rank));
    }
    EACH (Cause *, cause, current) {
        const Finding *finding = cause_finding(cause);
        Cause *whole = g_hash_table_lookup(by_id, id_in_older_baseline(baseline, finding));
        gint64 count =
            (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(taken, whole)) + finding->most_per_rank;
        /* What goes beyond the earlier count is a further leak. */
        if (!whole || cause->match ||
            (!finding->split_from && whole->match && count > cause_finding(whole)->most_per_rank))
            continue;
        g_hash_table_insert(taken, whole, GSIZE_TO_POINTER(count));
        cause->match = whole;
        whole->match = whole->match ?: cause;
    }
}

void report_compare(Report *report, const Report *baseline, const struct todays_code *code,
                    bool is_one_test)
{
    bool uses_points =
        !older_baseline_lacks_points(baseline) && !older_baseline_lacks_points(report);
    g_autoptr(PointIndex) now = point_index_new(report, uses_points);
    g_autoptr(PointIndex) before = point_index_new(baseline, uses_points);
    g_autoptr(GPtrArray) earlier = causes_in(baseline);
    g_autoptr(GPtrArray) current = causes_in(report);
    g_autoptr(GHashTable) known_defects = blames_by_place(earlier);
    g_autoptr(GHashTable) counting = findings_by_id(report->findings);
    struct comparison comparison = {report,  baseline, now,           before,
                                    earlier, current,  known_defects, is_one_test};

    report->has_baseline = true;
    g_ptr_array_set_size(report->gone, 0);
    causes_match(earlier, current, code);
    match_by_former_ids(baseline, earlier, current);
    find_gone(&comparison, report, earlier, current);
    EACH (const Cause *, cause, current)
        compare_cause(&comparison, report, cause, counting);
    if (report->findings->len > g_hash_table_size(counting))
        findings_assign_defects(report->findings);
    excuse_consequences(report, baseline);
    rename_gone(report, earlier);
    compare_warnings(report, baseline, code);
    g_ptr_array_sort(report->findings, by_change);
    g_ptr_array_sort(report->gone, by_change);
}
