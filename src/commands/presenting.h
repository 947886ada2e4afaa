/* The last steps for a finished report: applies the user's suppressions and baseline to it, and
 * writes it out. */
#pragma once

#include "src/input/campaign.h"

/* The suppressions and the baseline, which say what findings the user accepts. They are read before
 * anything is launched, so that a mistake in them shows at once. */
typedef struct {
    GPtrArray *suppressions;
    Report *baseline;
} ReportFilters;

bool report_filters_load(ReportFilters *filters, const Campaign *campaign, GError **error);
void report_filters_clear(ReportFilters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportFilters, report_filters_clear)

bool report_filters_apply(const ReportFilters *filters, const Campaign *campaign, Report *report,
                          GError **error);

/* Writes the report to `path`, or to standard output if that is NULL. */
bool write_report(const Campaign *campaign, const Report *report, renderer *render,
                  const char *path, GError **error);
