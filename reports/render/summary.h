/* The sentences that sum up a whole report. */
#pragma once

#include "reports/model/model.h"

/* The counts of defects, findings and scenarios, or the comparison with the baseline. */
const char *report_tally(const Report *report);

/* The tally, after the word "Inconclusive" if that applies. */
const char *report_summary(const Report *report);

/* What a reader of the summary must not take as checked; or NULL. */
const char *unchecked_note(const Report *report);

/* The next three return lists of texts. This one says how the jobs ended, unless all exited with 0.
 */
GPtrArray *ending_lines(const Report *report);

/* All that follows the summary at the top of a report. */
GPtrArray *opening_lines(const Report *report);

/* A line for each finding that is suppressed or set aside. */
GPtrArray *uncounted_findings(const Report *report);

/* NULL if the report is conclusive. */
const char *inconclusive_reason(const Report *report);

/* What was tested: the tests of a suite, the programs, or else Open MPI. */
const char *report_subject(const Report *report);

/* How many scenarios were forked, and why the others were not. NULL if the campaign did not fork.
 */
const char *forking_summary(const Report *report);

/* NULL unless defects of a baseline file have been fixed. */
const char *renewal_advice(const Report *report);

/* How many lines of --diff ran; NULL without one. */
const char *coverage_summary(const Report *report);

/* Returns a list of ChangedLine. */
GPtrArray *lines_not_run(const Report *report);
const char *changed_line_place(const ChangedLine *line);
