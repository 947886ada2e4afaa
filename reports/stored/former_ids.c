#include "reports/stored/former_ids.h"

#include "reports/model/frames.h"

#define FINDING_LISTS(report)                                                                      \
    {                                                                                              \
        (report)->findings, (report)->suppressed, (report)->set_aside                              \
    }

static bool are_in_same_program(const Finding *earlier, const Finding *current)
{
    const Frame *before = first_program_frame(earlier->stack);
    const Frame *now = first_program_frame(current->stack);

    if (!before || !now)
        return true;
    bool has_same_name = g_str_equal(base_name(before->module), base_name(now->module));
    /* Many programs have a main.c, so the file counts only if the finding's id has it. */
    bool has_same_source =
        before->file && now->file && g_strcmp0(base_name(before->file), current->unit) == 0;
    return has_same_name || has_same_source;
}

/* Maps the baseline's ids to the report's, where they differ. */
static GHashTable *changed_ids(const Report *baseline, const Report *report)
{
    const GPtrArray *earlier_lists[] = FINDING_LISTS(baseline);
    const GPtrArray *current_lists[] = FINDING_LISTS(report);
    g_autoptr(GHashTable) unmatched = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_former_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) earlier_findings = entity_list_new();
    GHashTable *changes = g_hash_table_new(NULL, NULL);

    for (size_t list = 0; list < G_N_ELEMENTS(current_lists); list++) {
        entity_append_all(earlier_findings, earlier_lists[list]);
        EACH (Finding *, current, current_lists[list]) {
            g_hash_table_add(unmatched, (char *)current->id);
            if (!current->former_key)
                g_hash_table_insert(by_former_id,
                                    (char *)(current->former_id ? current->former_id : current->id),
                                    current);
        }
    }
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    EACH (Finding *, earlier, earlier_findings) {
        if (!g_hash_table_remove(unmatched, earlier->id))
            g_ptr_array_add(missing, earlier);
    }
    EACH (const Finding *, earlier, missing) {
        const Finding *current = g_hash_table_lookup(
            by_former_id, earlier->former_id ? earlier->former_id : earlier->id);
        if (current && are_in_same_program(earlier, current) &&
            g_hash_table_remove(unmatched, current->id))
            g_hash_table_insert(changes, (char *)earlier->id, (char *)current->id);
    }
    return changes;
}

static const char *changed(GHashTable *changes, const char *id)
{
    return g_hash_table_contains(changes, id) ? g_hash_table_lookup(changes, id) : id;
}

/* The list's entities are shared with the original, so each is replaced by a copy before it
 * changes. */
static void *own_copy(GPtrArray *list, guint index)
{
    void *shared = g_ptr_array_index(list, index);

    g_ptr_array_index(list, index) = entity_copy(shared);
    entity_unref(shared);
    return g_ptr_array_index(list, index);
}

/* Returns the report's findings that release 0.1 would have merged into the earlier one. It takes
 * only as many as the earlier one's count allows, since any further one is a new leak. */
static GPtrArray *successors_of(const Finding *earlier, const Report *report)
{
    const GPtrArray *lists[] = FINDING_LISTS(report);
    GPtrArray *successors = g_ptr_array_new();
    gint64 left = earlier->most_per_rank;

    for (size_t list = 0; !earlier->former_key && list < G_N_ELEMENTS(lists); list++) {
        EACH (Finding *, current, lists[list]) {
            if (!current->former_key || current->former_id != earlier->id ||
                (successors->len > 0 && current->most_per_rank > left))
                continue;
            left -= current->most_per_rank;
            g_ptr_array_add(successors, current);
        }
    }
    return successors;
}

static void list_beside(const Report *baseline, const char *known_id, const char *id)
{
    EACH (const Scenario *, scenario, baseline->scenarios) {
        guint index;
        if (!g_ptr_array_find(scenario->findings, known_id, &index) ||
            scenario->most_per_rank->len != scenario->findings->len)
            continue;
        gint64 count = g_array_index(scenario->most_per_rank, gint64, index);
        g_ptr_array_add(scenario->findings, (char *)id);
        g_array_append_val(scenario->most_per_rank, count);
    }
}

/* Replaces each finding that has been split, by scopes or by Python's frames, by its successors. */
static void split_findings(Report *baseline, GPtrArray *list, const Report *report)
{
    g_autoptr(GHashTable) present = findings_by_id(report->findings);
    g_autoptr(GHashTable) split_ids = g_hash_table_new(NULL, NULL);
    const GPtrArray *lists[] = FINDING_LISTS(report);

    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++) {
        EACH (const Finding *, current, lists[index])
            g_hash_table_add(split_ids, (char *)(current->former_key ? current->former_id : NULL));
    }
    for (guint index = list->len; index-- > 0;) {
        const Finding *earlier = g_ptr_array_index(list, index);
        if (!g_hash_table_contains(split_ids, earlier->id))
            continue;
        g_autoptr(GPtrArray) successors = successors_of(earlier, report);
        EACH (const Finding *, current, successors) {
            Finding *heir = entity_copy(earlier);
            heir->id = current->id;
            g_ptr_array_add(list, heir);
            list_beside(baseline, earlier->id, heir->id);
        }
        if (successors->len > 0 && !g_hash_table_contains(present, earlier->id))
            g_ptr_array_remove_index(list, index);
    }
}

Report *baseline_with_ids_of(const Report *baseline, const Report *report)
{
    g_autoptr(GHashTable) changes = changed_ids(baseline, report);
    Report *copy = entity_copy(baseline);
    GPtrArray *lists[] = FINDING_LISTS(copy);

    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint index = 0; index < lists[list]->len; index++) {
            Finding *finding = own_copy(lists[list], index);
            finding->id = changed(changes, finding->id);
            finding->caused_by = changed(changes, finding->caused_by);
        }
    }
    for (guint index = 0; index < copy->scenarios->len; index++) {
        const Scenario *scenario = own_copy(copy->scenarios, index);
        EACH (const char *, id, scenario->findings)
            g_ptr_array_index(scenario->findings, index_id) = (char *)changed(changes, id);
    }
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        split_findings(copy, lists[list], report);
    return copy;
}
