/* A baseline may know a finding under another id than today's report does. Release 0.1 left the
 * source file, the scope and Python's frames out of its ids. A build without debug information has
 * the executable's name in place of the source file. */
#pragma once

#include "reports/model/model.h"

/* Returns a copy of the baseline in which such findings have the ids that they have in the report.
 */
Report *baseline_with_ids_of(const Report *baseline, const Report *report);
