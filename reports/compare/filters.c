#include "reports/compare/filters.h"

#include "reports/compare/baseline.h"
#include "reports/compare/defects.h"
#include "reports/compare/suppress.h"
#include "reports/stored/older_baselines.h"

void report_filters_clear(ReportFilters *filters)
{
    g_clear_pointer(&filters->suppressions, g_ptr_array_unref);
    g_clear_pointer(&filters->baseline, entity_unref);
    filters->owner = NULL;
}

void report_filters_complete(ReportFilters *filters, const ReportFilters *defaults)
{
    if (!filters->suppressions && defaults->suppressions)
        filters->suppressions = g_ptr_array_ref(defaults->suppressions);
    filters->fails_on_warnings |= defaults->fails_on_warnings;
    if (!filters->own_code.globs)
        filters->own_code.globs = defaults->own_code.globs;
    if (!filters->own_code.source_root)
        filters->own_code.source_root = defaults->own_code.source_root;
    if (!filters->triggers)
        filters->triggers = defaults->triggers;
    if (!filters->owner)
        filters->owner = defaults->owner;
    if (!filters->baseline && defaults->baseline) {
        filters->baseline = entity_ref(defaults->baseline);
        filters->baseline_file = defaults->baseline_file;
    }
}

void report_filters_apply(const ReportFilters *filters, Report *report)
{
    report_place_in_own_code(report, &filters->own_code);
    if (filters->suppressions)
        report_suppress(report, filters->suppressions);
    if (filters->owner)
        report_keep_owner(report, filters->owner);
    if (filters->baseline) {
        older_baseline_complete(filters->baseline);
        if (older_baseline_lacks_points(filters->baseline) || filters->own_code.globs)
            baseline_place_like(filters->baseline, report, &filters->own_code);
        report_compare(report, filters->baseline, &filters->code, filters->is_one_test);
    }
    /* This comes after the comparison, which may split a defect in two. */
    if (filters->triggers) {
        report_gather_defects(report);
        report_keep_triggers(report, filters->triggers);
    }
    report->fails_on_warnings |= filters->fails_on_warnings;
    if (report->has_failed_test && report_exit_status(report) == EXIT_CLEAN)
        texts_add_once(report->problems,
                       text_of("The program failed, and no finding that counts says why."));
    report_gather_defects(report);
}
