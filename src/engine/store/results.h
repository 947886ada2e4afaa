/* Makes one report out of what is stored: journals, folders of ledgers, or a report.json. */
#pragma once

#include "src/engine/store/journal.h"

/* Returns the report of the scenarios in the journal's own shard. */
Report *report_of_journal(const Journal *journal);

/* `paths` ends with NULL. `stored_filters` receives the filters that the stored campaign was run
 * with. */
Report *report_of_paths(const char *const *paths, ReportFilters *stored_filters, GError **error);
