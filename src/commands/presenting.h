/* The last steps for a finished report: applies the user's filters to it, adds source text, and
 * writes it out. */
#pragma once

#include "reports/compare/filters.h"
#include "src/input/campaign.h"

/* Call it before anything is launched, so that a mistake in a file shows at once. */
bool report_filters_load(ReportFilters *filters, const Campaign *campaign, GError **error);

/* `folders` are those from which `commfault report` would make the same report, as words of a
 * shell.
 */
bool finish_report(ReportFilters *filters, const Campaign *campaign, Report *report,
                   const char *folders, GError **error);

/* Reads the results at these paths, which end with NULL, and finishes their report. */
Report *stored_report(Campaign *campaign, const char *const *paths, GError **error);

/* `name` is the id of a defect or of one of its findings, or its number in the list. */
const Defect *defect_named(const Report *report, const char *name, GError **error);

/* Writes the report to `path`, or to standard output if that is NULL. */
bool write_report(const Campaign *campaign, const Report *report, renderer *render,
                  const char *path, GError **error);
