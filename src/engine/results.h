/* Makes one report out of what is stored: journals, folders of ledgers, or a report.json. */
#pragma once

#include "src/engine/journal.h"

/* Of the journal's own shard. */
Report *report_of_journal(const Journal *journal);

/* `paths` ends with NULL. `suppressions` receives those that the campaign was run with. */
Report *report_of_paths(const char *const *paths, GPtrArray *suppressions, GError **error);
