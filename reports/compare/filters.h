/* What decides which findings of a report count: the suppressions, the owner and the baseline; and
 * which code their defects are placed in. */
#pragma once

#include "reports/compare/own_code.h"
#include "reports/compare/same_place.h"

typedef struct {
    GPtrArray *suppressions; /* or NULL */
    const char *owner;       /* one of `owner_names`, or NULL for both */
    Report *baseline;        /* or NULL */
    guint triggers;          /* a bit for each that counts; 0 for all */
    bool fails_on_warnings;
    struct own_code own_code;
    const char *baseline_file; /* its path as the user gave it, unless it is a folder */
    struct todays_code code;
    bool is_one_test; /* see report_compare */
} ReportFilters;

void report_filters_clear(ReportFilters *filters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportFilters, report_filters_clear)

/* Takes from `defaults` each filter that `filters` does not have. */
void report_filters_complete(ReportFilters *filters, const ReportFilters *defaults);

/* Applies the filters, and then gathers the findings that are left into defects. */
void report_filters_apply(const ReportFilters *filters, Report *report);
