#include "reports/compare/former_ids.h"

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
    /* Where the unit is an executable, the source file does not tell programs apart. */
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
    return copy;
}
