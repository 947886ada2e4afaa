/* Adds to a report what its journals know besides the results: what was looked at, and what was
 * not.
 */
#pragma once

#include "src/engine/store/journal.h"

/* A line has run if it did in any shard, or in any test. */
void report_add_changed_lines(Report *report, const GPtrArray *journals);

/* Gives each run without a fault the sites that were searched and the points that were skipped. The
 * points of missing shards count as skipped. In the report, the journal's ids have `prefix` in
 * front.
 */
void report_add_plan(const Report *report, const Journal *journal, const char *prefix);
