#include "reports/compare/suppress.h"

#include "reports/model/frames.h"
#include "reports/model/titles.h"

static bool fits(const char *pattern, const char *text)
{
    if (!pattern)
        return true;
    if (!strpbrk(pattern, "*?"))
        return g_ascii_strcasecmp(pattern, text ? text : "") == 0;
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

    /* This comes first, because a written file has an id in each of its many entries. */
    if (!fits(entry->id, finding->id) &&
        !(finding->former_id && fits(entry->id, finding->former_id)) &&
        !(finding->split_from && fits(entry->id, finding->split_from)) &&
        entry->id != finding->defect && entry->id != finding->former_defect)
        return false;
    /* An entry for all of one owner's findings must not hide what may be the other's. */
    if (finding->is_owner_unknown && !entry->id && !entry->frame &&
        !fits(entry->owner, owner_names[OWNER_APPLICATION]))
        return false;
    EACH (const Frame *, frame, finding->stack) {
        has_frame |= (frame->function && fits(entry->frame, frame->function)) ||
                     fits_path(entry->frame, frame->file);
        has_library |= fits_path(entry->library, frame->module);
    }
    return has_frame && has_library && fits(entry->kind, kind_names[finding->kind]) &&
           fits(entry->class, finding->class) && fits(entry->owner, owner_names[finding->owner]) &&
           fits(entry->call, finding->call);
}

static void remove_from_scenario(Scenario *scenario, GHashTable *removed, enum outcome outcome)
{
    guint before = scenario->findings->len;

    for (guint index = before; index-- > 0;) {
        if (!g_hash_table_contains(removed, g_ptr_array_index(scenario->findings, index)))
            continue;
        g_ptr_array_remove_index(scenario->findings, index);
        if (index < scenario->most_per_rank->len)
            g_array_remove_index(scenario->most_per_rank, index);
    }
    if (before > 0 && scenario->findings->len == 0 && scenario->outcome == OUTCOME_FINDINGS) {
        scenario->outcome = outcome;
        scenario->note =
            text_of(outcome == OUTCOME_SUPPRESSED
                        ? "All of its findings are suppressed."
                        : "Its findings are set aside by --owner, --trigger or --defect.");
    }
}

/* Moves the findings in `chosen` to another list, with those that merely follow from them. */
static void move_findings(Report *report, GHashTable *chosen, GPtrArray *destination,
                          enum outcome outcome)
{
    g_autoptr(GPtrArray) all = report->findings;

    for (guint before = 0; before != g_hash_table_size(chosen);) {
        before = g_hash_table_size(chosen);
        EACH (Finding *, finding, all) {
            const Finding *cause = g_hash_table_lookup(chosen, finding->caused_by);
            if (cause && !g_hash_table_contains(chosen, finding->id)) {
                finding->suppressed_for = cause->suppressed_for;
                g_hash_table_insert(chosen, (char *)finding->id, finding);
            }
        }
    }
    report->findings = entity_list_new();
    EACH (const Finding *, finding, all)
        g_ptr_array_add(g_hash_table_contains(chosen, finding->id) ? destination : report->findings,
                        entity_ref(finding));
    EACH (Scenario *, scenario, report->scenarios)
        remove_from_scenario(scenario, chosen, outcome);
}

void report_keep_owner(Report *report, const char *owner)
{
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);

    report->only_owner = intern(owner);
    EACH (Finding *, finding, report->findings) {
        if (!finding->caused_by && !finding_may_belong_to(finding, owner))
            g_hash_table_insert(others, (char *)finding->id, finding);
    }
    for (guint index = report->warnings->len; index-- > 0;) {
        if (!finding_may_belong_to(report->warnings->pdata[index], owner))
            g_ptr_array_remove_index(report->warnings, index);
    }
    move_findings(report, others, report->set_aside, OUTCOME_SET_ASIDE);
}

void report_keep_triggers(Report *report, guint triggers)
{
    g_autoptr(GHashTable) by_id = findings_by_id(report->findings);
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (enum trigger trigger = TRIGGER_NONE; trigger_names[trigger]; trigger++)
        texts_add_once(names, triggers & 1U << trigger ? intern(trigger_names[trigger]) : NULL);
    report->only_triggers = texts_joined(names, ",");
    EACH (const Defect *, defect, report->defects) {
        EACH (char *, id, defect->findings) {
            if (defect->trigger != TRIGGER_UNKNOWN && !(triggers & 1U << defect->trigger))
                g_hash_table_insert(others, id, g_hash_table_lookup(by_id, id));
        }
    }
    move_findings(report, others, report->set_aside, OUTCOME_SET_ASIDE);
}

void report_keep_defect(Report *report, const Defect *kept)
{
    g_autoptr(GHashTable) others = findings_by_id(report->findings);
    g_autoptr(GPtrArray) dropped = entity_list_new();
    void *reference = entity_ref(kept);

    EACH (const char *, id, kept->findings)
        g_hash_table_remove(others, id);
    move_findings(report, others, dropped, OUTCOME_SET_ASIDE);
    g_ptr_array_set_size(report->defects, 0);
    g_ptr_array_add(report->defects, reference);
}

/* Counts a use for every entry that matches, not only the first, so that an entry is called stale
 * only if it matches nothing. */
static bool apply_entries(const GPtrArray *entries, Finding *finding)
{
    finding->suppressed_for = NULL;
    EACH (Suppression *, entry, entries) {
        if (!matches(entry, finding))
            continue;
        entry->uses++;
        if (!finding->suppressed_for)
            finding->suppressed_for = entry->reason;
    }
    return finding->suppressed_for != NULL;
}

void report_suppress(Report *report, const GPtrArray *suppressions)
{
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) entries = entity_list_new();

    EACH (const Suppression *, entry, suppressions)
        g_ptr_array_add(entries, entity_copy(entry));
    entity_append_all(report->suppressions, entries);
    EACH (Finding *, finding, report->findings) {
        if (apply_entries(entries, finding))
            g_hash_table_insert(matched, (char *)finding->id, finding);
    }
    move_findings(report, matched, report->suppressed, OUTCOME_SUPPRESSED);
    for (guint index = report->warnings->len; index-- > 0;) {
        if (apply_entries(entries, g_ptr_array_index(report->warnings, index)))
            g_ptr_array_remove_index(report->warnings, index);
    }
}

Suppression *suppression_for(const Finding *finding)
{
    Suppression *entry = entity_new(&suppression_schema);
    const Frame *script = first_script_frame(finding->stack);
    const Frame *caller = script ? script : first_frame_outside_mpi(finding->stack);

    entry->reason = text_printf("Accepted for now: %s", finding_title(finding));
    entry->kind = kind_names[finding->kind];
    entry->class = finding->class;
    entry->owner = owner_names[finding->owner];
    entry->call = finding->call;
    entry->library = script ? NULL : finding->library; /* its name has Python's version */
    entry->frame = finding->owner == OWNER_APPLICATION && caller ? caller->function : NULL;
    /* Without the id, the entry could also match leaks that are introduced later. */
    entry->id = finding->split_from ?: finding->id;
    return entry;
}
