#include "src/engine/store/plan_facts.h"

static int by_file_and_line(const void *left, const void *right)
{
    const ChangedLine *first = *(ChangedLine *const *)left;
    const ChangedLine *second = *(ChangedLine *const *)right;

    return g_strcmp0(first->file, second->file)
               ?: (first->line > second->line) - (first->line < second->line);
}

void report_add_changed_lines(Report *report, const GPtrArray *journals)
{
    GPtrArray *lines = report->changed_lines;

    EACH (const Journal *, journal, journals) {
        report->has_diff |= journal->has_diff;
        EACH (const ChangedLine *, line, journal->changed_lines)
            g_ptr_array_add(lines, entity_copy(line));
        texts_add_once(report->limits, journal->coverage_note);
    }
    g_ptr_array_sort(lines, by_file_and_line);
    for (guint index = lines->len; index-- > 1;) {
        if (by_file_and_line(&lines->pdata[index - 1], &lines->pdata[index]) != 0)
            continue;
        ((ChangedLine *)lines->pdata[index - 1])->has_run |=
            ((ChangedLine *)lines->pdata[index])->has_run;
        g_ptr_array_remove_index(lines, index);
    }
}

void report_add_plan(const Report *report, const Journal *journal, const char *prefix)
{
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);

    EACH (Scenario *, scenario, report->scenarios)
        g_hash_table_insert(present, (char *)scenario->id, scenario);
    EACH (const Scenario *, planned, journal->plan) {
        const Scenario *run = g_hash_table_lookup(
            present, text_printf("%s%s", prefix, planned->fault_free_run ?: planned->id));
        EACH (const char *, limit, planned->plan_limits)
            texts_add_once(report->limits, limit);
        if (run && !planned->fault_free_run && run->searched_sites->len == 0) {
            g_ptr_array_extend(run->searched_sites, planned->searched_sites, NULL, NULL);
            g_ptr_array_extend(run->skipped_points, planned->skipped_points, NULL, NULL);
        } else if (run && planned->point &&
                   !g_hash_table_contains(present, text_printf("%s%s", prefix, planned->id))) {
            g_ptr_array_add(run->skipped_points, (char *)planned->point);
        }
    }
}
