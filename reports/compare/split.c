#include "reports/compare/split.h"

#include "reports/model/identity.h"

static GHashTable *scenarios_of(const GPtrArray *blames)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);

    EACH (const Blame *, blame, blames) {
        EACH (char *, id, blame->scenarios)
            g_hash_table_add(ids, id);
    }
    return ids;
}

/* A scenario in which both causes have shown lists both findings. */
static void move_scenarios(const Report *report, Finding *finding, Finding *part)
{
    g_autoptr(GHashTable) moving = scenarios_of(part->blames);
    g_autoptr(GHashTable) staying = scenarios_of(finding->blames);

    g_ptr_array_set_size(part->scenarios, 0);
    EACH (Scenario *, scenario, report->scenarios) {
        guint index;
        if (!g_hash_table_contains(moving, scenario->id) ||
            !g_ptr_array_find(scenario->findings, finding->id, &index) ||
            index >= scenario->most_per_rank->len)
            continue;
        gint64 count = g_array_index(scenario->most_per_rank, gint64, index);
        if (part->scenarios->len == 0) {
            part->path = scenario->path;
            part->most_per_rank = count;
        }
        g_ptr_array_add(part->scenarios, (char *)scenario->id);
        if (g_hash_table_contains(staying, scenario->id)) {
            g_ptr_array_add(scenario->findings, (char *)part->id);
            g_array_append_val(scenario->most_per_rank, count);
        } else {
            scenario->findings->pdata[index] = (char *)part->id;
            g_ptr_array_remove(finding->scenarios, (char *)scenario->id);
        }
    }
}

/* `keys` is the set of those whose blames move. */
static Finding *split_off(Report *report, Finding *finding, GHashTable *keys)
{
    Finding *part = entity_copy(finding);

    g_ptr_array_set_size(part->blames, 0);
    for (guint index = 0; index < finding->blames->len;) {
        if (g_hash_table_contains(keys, ((const Blame *)finding->blames->pdata[index])->key))
            g_ptr_array_add(part->blames, g_ptr_array_steal_index(finding->blames, index));
        else
            index++;
    }
    const Blame *first = finding_blame(part);
    part->split_from = finding->split_from ?: finding->id;
    part->id = short_hash(text_printf("%s|%s", finding->id, first->key));
    part->replay = first->replay;
    part->history_note = NULL;
    g_ptr_array_set_size(part->history, 0);
    if (first->count) {
        part->count = first->count;
        g_array_set_size(part->ranks, 0);
        g_array_append_vals(part->ranks, first->ranks->data, first->ranks->len);
    }
    move_scenarios(report, finding, part);
    g_ptr_array_add(report->findings, part);
    return part;
}

Finding *finding_split_off(Report *report, Finding *finding, const char *key)
{
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);

    g_hash_table_add(keys, (char *)key);
    return split_off(report, finding, keys);
}

static void split_by_fault(Report *report, Finding *finding)
{
    g_autoptr(GHashTable) without_fault = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) with_fault = g_hash_table_new(NULL, NULL);

    EACH (const Blame *, blame, finding->blames) {
        if (!blame->is_on_error_path)
            g_hash_table_add(without_fault, (char *)blame->key);
    }
    EACH (const Blame *, blame, finding->blames) {
        if (!g_hash_table_contains(without_fault, blame->key))
            g_hash_table_add(with_fault, (char *)blame->key);
    }
    if (g_hash_table_size(with_fault) > 0 && g_hash_table_size(without_fault) > 0)
        split_off(report, finding,
                  g_hash_table_contains(with_fault, finding_blame(finding)->key) ? without_fault
                                                                                 : with_fault);
}

static void split_by_place(Report *report, Finding *finding)
{
    for (guint index = 1; index < finding->blames->len;) {
        const Blame *blame = finding->blames->pdata[index];
        /* Ranks of one scenario may differ, and their counts cannot be taken apart. */
        g_autoptr(GHashTable) first_ones = scenarios_of(&(GPtrArray){finding->blames->pdata, 1});
        if (blame->key == finding_blame(finding)->key || blame->scenarios->len == 0 ||
            g_hash_table_contains(first_ones, blame->scenarios->pdata[0]))
            index++;
        else
            finding_split_off(report, finding, blame->key);
    }
}

void report_split_causes(Report *report)
{
    for (guint index = 0, count = report->findings->len; index < count; index++) {
        Finding *finding = report->findings->pdata[index];
        if (!finding->caused_by)
            (finding->owner == OWNER_MPI ? split_by_fault : split_by_place)(report, finding);
    }
}

static void rejoin(const Report *report, Finding *finding, const Finding *part)
{
    EACH (const Blame *, blame, part->blames)
        finding_add_blame(finding, blame);
    EACH (Scenario *, scenario, report->scenarios) {
        guint index;
        if (!g_ptr_array_find(scenario->findings, part->id, &index))
            continue;
        if (g_ptr_array_find(scenario->findings, finding->id, NULL)) {
            g_ptr_array_remove_index(scenario->findings, index);
            g_array_remove_index(scenario->most_per_rank, index);
        } else {
            scenario->findings->pdata[index] = (char *)finding->id;
            g_ptr_array_add(finding->scenarios, (char *)scenario->id);
        }
    }
}

void report_rejoin_causes(Report *report)
{
    g_autoptr(GHashTable) by_id = findings_by_id(report->findings);

    for (guint index = report->findings->len; index-- > 0;) {
        const Finding *part = report->findings->pdata[index];
        Finding *finding = g_hash_table_lookup(by_id, part->split_from);
        if (!finding || finding == part || part->owner != OWNER_MPI || !finding_blame(part) ||
            !finding_blame(finding) || finding_blame(part)->key != finding_blame(finding)->key)
            continue;
        rejoin(report, finding, part);
        g_hash_table_remove(by_id, part->id);
        g_ptr_array_remove_index(report->findings, index);
    }
}
