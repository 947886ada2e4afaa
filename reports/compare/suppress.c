#include "reports/compare/suppress.h"

#include "reports/model/frames.h"
#include "reports/model/titles.h"

static bool fits(const char *pattern, const char *text)
{
    if (!pattern)
        return true;
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *lower_text = g_ascii_strdown(text ? text : "", -1);
    return g_pattern_match_simple(lower_pattern, lower_text);
}

static bool fits_path(const char *pattern, const char *path)
{
    return path && (fits(pattern, path) || fits(pattern, base_name(path)));
}

static bool matches(const Suppression *entry, const Finding *finding)
{
    bool has_frame = !entry->frame;
    bool has_library = !entry->library;

    EACH (const Frame *, frame, finding->stack) {
        has_frame |= (frame->function && fits(entry->frame, frame->function)) ||
                     fits_path(entry->frame, frame->file);
        has_library |= fits_path(entry->library, frame->module);
    }
    return has_frame && has_library && fits(entry->kind, kind_names[finding->kind]) &&
           fits(entry->class, finding->class) && fits(entry->owner, owner_names[finding->owner]) &&
           fits(entry->call, finding->call) && fits(entry->id, finding->id);
}

static void remove_from_scenario(Scenario *scenario, GHashTable *suppressed)
{
    guint before = scenario->findings->len;

    for (guint index = before; index-- > 0;) {
        if (!g_hash_table_contains(suppressed, g_ptr_array_index(scenario->findings, index)))
            continue;
        g_ptr_array_remove_index(scenario->findings, index);
        if (index < scenario->most_per_rank->len)
            g_array_remove_index(scenario->most_per_rank, index);
    }
    if (before > 0 && scenario->findings->len == 0 && scenario->outcome == OUTCOME_FINDINGS) {
        scenario->outcome = OUTCOME_CLEAN;
        scenario->note = text_of("All of its findings are suppressed.");
    }
}

void report_suppress(Report *report, const GPtrArray *suppressions)
{
    g_autoptr(GPtrArray) all = report->findings;
    guint first_new = report->suppressions->len;

    EACH (const Suppression *, entry, suppressions)
        g_ptr_array_add(report->suppressions, entity_copy(entry));
    report->findings = entity_list_new();
    EACH (Finding *, finding, all) {
        finding->suppressed_for = NULL;
        /* Count a use for every entry that matches, not only the first, so that an entry is called
         * stale only if it matches nothing. */
        EACH (Suppression *, entry, report->suppressions) {
            if (index_entry < first_new || !matches(entry, finding))
                continue;
            entry->uses++;
            if (!finding->suppressed_for)
                finding->suppressed_for = entry->reason;
        }
        g_ptr_array_add(finding->suppressed_for ? report->suppressed : report->findings,
                        entity_ref(finding));
    }
    g_autoptr(GHashTable) suppressed = findings_by_id(report->suppressed);
    EACH (Scenario *, scenario, report->scenarios)
        remove_from_scenario(scenario, suppressed);
}

Suppression *suppression_for(const Finding *finding)
{
    Suppression *entry = entity_new(&suppression_schema);
    const Frame *caller = first_frame_outside_mpi(finding->stack);

    entry->reason = text_printf("Accepted for now: %s", finding_title(finding));
    entry->kind = kind_names[finding->kind];
    entry->class = finding->class;
    entry->owner = owner_names[finding->owner];
    entry->call = finding->call;
    entry->library = finding->library;
    entry->frame = finding->owner == OWNER_APPLICATION && caller ? caller->function : NULL;
    /* Without the id, the entry could also match leaks that are introduced later. */
    entry->id = finding->id;
    return entry;
}
